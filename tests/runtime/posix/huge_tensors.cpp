#include <sys/mman.h>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// Address space that takes memory only where it is written.
class Untouched {
 public:
  explicit Untouched(size_t size)
      : size_(size),
        start_(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    REQUIRE(start_ != MAP_FAILED);
  }
  Untouched(const Untouched&) = delete;
  Untouched& operator=(const Untouched&) = delete;
  ~Untouched() { munmap(start_, size_); }

  template <class Element>
  Element* as() const {
    return static_cast<Element*>(start_);
  }

 private:
  size_t size_;
  void* start_;
};

constexpr int64_t kHugeRows = (1 << 21) + 1;
constexpr int64_t kWidth = 1024;
constexpr int64_t kLastRow = (kHugeRows - 1) * kWidth;  // 2^31

TEST_CASE_METHOD(Fixture, "tensors beyond 2^31 elements work with i32 indices") {
  const Untouched memory(kHugeRows * kWidth);
  auto* elements = memory.as<uint8_t>();
  elements[kLastRow] = 7;
  elements[kLastRow + kWidth - 1] = 9;
  const Tensor data = borrow(context, STW_U8, {kHugeRows, kWidth}, {}, elements);
  const Tensor last = make(STW_I32, {1}, {kHugeRows - 1});
  const Tensor corner = make(STW_I32, {1, 2}, {kHugeRows - 1, kWidth - 1});
  const auto ends = [&](const Tensor& row) {
    return text(slice(context, row, 1, 0, kWidth, kWidth - 1));
  };
  CHECK(ends(take(context, data, last, 0)) == "[[7,9]]");
  CHECK(ends(take(context, data, make(STW_I32, {1}, {-1}), 0)) == "[[7,9]]");
  CHECK(ends(take_along_axis(context, data, reshape(context, last, {1, 1}), 0)) == "[[7,9]]");
  CHECK(ends(slice(context, data, 0, -1, INT64_MAX, 1)) == "[[7,9]]");
  CHECK(text(gather_nd(context, data, corner)) == "[9]");

  const Tensor flat = reshape(context, data, {-1});
  CHECK(text(take(context, flat, make(STW_I32, {2}, {-1, INT32_MAX}), 0)) == "[9,0]");
  CHECK(text(take(context, flat, make(STW_U32, {1}, {kLastRow}), 0)) == "[7]");

  index_add_inplace(context, data, last, make(STW_U8, {}, {1}), 0);
  scatter_nd_inplace(context, data, corner, make(STW_U8, {}, {20}), STW_REDUCE_MEAN);
  CHECK(ends(take(context, data, last, 0)) == "[[8,15]]");
  CHECK(elements[kLastRow - 1] == 0);
}

TEST_CASE_METHOD(Fixture, "a table beyond 2^31 elements is pooled and trained") {
  const Untouched memory(kHugeRows * kWidth * sizeof(float));
  auto* elements = memory.as<float>();
  elements[kLastRow] = 3;
  const Tensor data = learned(borrow(context, STW_F32, {kHugeRows, kWidth}, {}, elements));
  const Tensor pooled =
      embedding_bag(context, data, make(STW_I32, {1, 3}, {kHugeRows - 1, 0, kHugeRows - 1}), {}, {},
                    STW_REDUCE_SUM);
  CHECK(values(pooled)[0] == 6);
  context.check(stw_memory_set_limit(context.get(), 10 << 20));
  backward(context, pooled);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(elements[0] == -1);
  CHECK(elements[kLastRow] == 1);
  CHECK(elements[kLastRow + kWidth - 1] == -2);
}

}  // namespace
}  // namespace strewn::tests
