#include <dlpack/dlpack.h>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// The layout of DLPack 1's tensor, which Debian's header predates.
struct Versioned {
  uint32_t major = 1;
  uint32_t minor = 0;
  void* manager_ctx = nullptr;
  void (*deleter)(Versioned*) = nullptr;
  uint64_t flags = 0;
  DLTensor dl_tensor{};
};
constexpr uint64_t kReadOnly = 1;
constexpr uint8_t kBoolCode = 6;

// Another library's array: the f32 values 0 to 7, lent as [2, 3] in both forms.
class Lender : public Fixture {
 public:
  Lender() {
    versioned.dl_tensor = {elements.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1},
                           shape.data(),    nullptr,     0};
    versioned.manager_ctx = this;
    versioned.deleter = [](Versioned* self) {
      ++static_cast<Lender*>(self->manager_ctx)->deletions;
    };
    legacy = {versioned.dl_tensor, this,
              [](DLManagedTensor* self) { ++static_cast<Lender*>(self->manager_ctx)->deletions; }};
  }

  Tensor imported(Versioned* managed) const {
    stw_tensor* out = nullptr;
    context.check(stw_tensor_from_dlpack(
        context.get(), reinterpret_cast<DLManagedTensorVersioned*>(managed), &out));
    return Tensor::adopt(out);
  }

  Tensor imported(DLManagedTensor* managed) const {
    stw_tensor* out = nullptr;
    context.check(stw_tensor_from_legacy_dlpack(context.get(), managed, &out));
    return Tensor::adopt(out);
  }

  Versioned* exported(const Tensor& source) const {
    DLManagedTensorVersioned* out = nullptr;
    context.check(stw_tensor_to_dlpack(context.get(), source.get(), &out));
    return reinterpret_cast<Versioned*>(out);
  }

  std::array<float, 8> elements{0, 1, 2, 3, 4, 5, 6, 7};
  std::array<int64_t, 9> shape{2, 3, 1, 1, 1, 1, 1, 1, 1};
  Versioned versioned;
  DLManagedTensor legacy{};
  int deletions = 0;
};

TEST_CASE_METHOD(Lender,
                 "an imported tensor shares memory, and its last view calls the deleter once") {
  Tensor whole = imported(&versioned);
  CHECK(text(whole) == "[[0,1,2],[3,4,5]]");
  Tensor row = slice(context, whole, 0, 1, 2, 1);
  whole = {};
  fill(context, row, 9);
  CHECK(elements == std::array<float, 8>{0, 1, 2, 9, 9, 9, 6, 7});
  CHECK(deletions == 0);
  row = {};
  CHECK(deletions == 1);
}

TEST_CASE_METHOD(Lender, "another library's legacy tensor is shared, and never written") {
  Tensor whole = imported(&legacy);
  elements[0] = 9;
  CHECK(STATUS_OF(fill(context, whole, 0)) == STW_ERROR_READ_ONLY);
  CHECK(text(whole) == "[[9,1,2],[3,4,5]]");
  whole = {};
  CHECK(deletions == 1);
}

TEST_CASE_METHOD(Lender, "an import follows strides, the byte offset and the read-only flag") {
  std::array<int64_t, 2> strides{1, -2};
  versioned.dl_tensor.strides = strides.data();
  versioned.dl_tensor.byte_offset = 5 * sizeof(float);
  versioned.flags = kReadOnly;
  versioned.deleter = nullptr;
  const Tensor view = imported(&versioned);
  CHECK(text(view) == "[[5,3,1],[6,4,2]]");
  CHECK(STATUS_OF(fill(context, view, 0)) == STW_ERROR_READ_ONLY);
}

TEST_CASE_METHOD(Lender, "after a failed import the caller still owns the tensor") {
  DLTensor& described = versioned.dl_tensor;
  const std::vector<std::pair<const char*, std::function<void()>>> spoilers{
      {"version", [&] { versioned.major = 2; }},
      {"type",
       [&] {
         described.dtype = {kDLComplex, 64, 1};
       }},
      {"type", [&] { described.dtype.lanes = 2; }},
      {"device", [&] { described.device.device_type = kDLVulkan; }},
      {"axes", [&] { described.ndim = 9; }},
      {"negative", [&] { shape[0] = -2; }},
      {"null", [&] { described.data = nullptr; }},
      {"null", [&] { described.shape = nullptr; }},
      {"aligned", [&] { described.byte_offset = 1; }},
      {"limit", [&] { stw_memory_set_limit(context.get(), stw_memory_count(STW_LIVE_BYTES) + 1); }},
      {"limit",
       [&] { stw_memory_set_limit(context.get(), stw_memory_count(STW_LIVE_BYTES) + 200); }},
  };
  const auto& spoiler = spoilers.at(GENERATE(Catch::Generators::range(0, 11)));
  spoiler.second();
  const Failure failure = FAILURE_OF(imported(&versioned));
  CHECK_THAT(failure.message, Contains(spoiler.first));
  CHECK(deletions == 0);
}

TEST_CASE_METHOD(Lender, "every type has its DLPack code, both ways") {
  const std::array<uint8_t, 10> codes{kDLFloat, kDLFloat, kDLFloat, kDLBfloat, kDLInt,
                                      kDLUInt,  kDLInt,   kDLUInt,  kDLInt,    kBoolCode};
  for (size_t i = 0; i < codes.size(); ++i) {
    Versioned* lent = exported(make(kAllTypes[i], {2}, {0, 1}));
    CHECK(lent->dl_tensor.dtype.code == codes[i]);
    CHECK(lent->dl_tensor.dtype.bits == 8 * stw_dtype_size(kAllTypes[i]));
    CHECK(lent->dl_tensor.dtype.lanes == 1);
    const Tensor back = imported(lent);
    CHECK(back.dtype() == kAllTypes[i]);
    CHECK(text(back) == "[0,1]");
  }
}

TEST_CASE_METHOD(Lender, "an export describes a view, and keeps its storage alive") {
  Versioned* lent =
      exported(slice(context, transpose(context, imported(&versioned), {}), 0, 2, 0, -1));
  const DLTensor& view = lent->dl_tensor;
  CHECK(lent->major == 1);
  CHECK(lent->flags == 0);
  CHECK(view.device.device_type == kDLCPU);
  CHECK(Shape(view.shape, view.shape + view.ndim) == Shape{2, 2});
  CHECK(Shape(view.strides, view.strides + view.ndim) == Shape{-1, 3});
  CHECK(static_cast<void*>(static_cast<char*>(view.data) + view.byte_offset) == &elements[2]);
  CHECK(deletions == 0);
  lent->deleter(lent);
  CHECK(deletions == 1);
}

TEST_CASE_METHOD(Lender, "a read-only tensor and a broadcast are flagged as read-only") {
  const Tensor constant = borrow(context, {8}, std::as_const(elements));
  CHECK(imported(exported(constant)).is_read_only());
  Versioned* lent = exported(expand(context, f32({1, 2}), {2, 2}));
  CHECK(lent->flags == kReadOnly);
  CHECK(text(imported(lent)) == "[[1,2],[1,2]]");
}

TEST_CASE_METHOD(Lender, "the legacy form shares only what any consumer may read and write") {
  const auto is_shared = [&](const Tensor& source) {
    DLManagedTensor* lent = nullptr;
    context.check(stw_tensor_to_legacy_dlpack(context.get(), source.get(), &lent));
    const Tensor back = imported(lent);
    CHECK(text(back) == text(source));
    CHECK_FALSE(back.is_read_only());
    return stw_tensor_data(back.get()) == stw_tensor_data(source.get());
  };
  CHECK(is_shared(table()));
  CHECK(is_shared(transpose(context, table(), {})));
  CHECK_FALSE(is_shared(borrow(context, {8}, std::as_const(elements))));
  CHECK_FALSE(is_shared(expand(context, f32({1, 2}), {2, 2})));
  CHECK_FALSE(is_shared(slice(context, table(), 0, 2, 0, -1)));
}

TEST_CASE_METHOD(Lender, "exported indices count as borrowed, so recording copies them") {
  const Tensor data = learned(f32({1, 2}));
  const Tensor ids = i64({1});
  Versioned* lent = exported(ids);
  const Tensor picked = take(context, data, ids, 0);
  *static_cast<int64_t*>(lent->dl_tensor.data) = 0;
  lent->deleter(lent);
  CHECK(text(ids) == "[0]");
  CHECK(gradient(picked, data) == "[0,1]");
}

}  // namespace
}  // namespace strewn::tests
