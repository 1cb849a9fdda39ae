// The conventions of the C API: null and wrong handles, outputs, and option structs.
#include <cmath>
#include <cstddef>
#include <cstring>
#include <optional>
#include <tuple>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// Calls a C function with each pointer argument null in turn, but for those in `optional`.
template <class... Parameters>
void check_nulls(const std::string& name, const Shape& optional,
                 stw_status (*function)(stw_context*, Parameters...),
                 std::type_identity_t<Parameters>... arguments) {
  INFO(name);
  CHECK(function(nullptr, arguments...) == STW_ERROR_ARGUMENT);
  const std::array<bool, sizeof...(Parameters)> pointers{std::is_pointer_v<Parameters>...};
  for (int64_t nulled = 0; nulled < std::ssize(pointers); ++nulled) {
    if (!pointers[nulled] || std::ranges::count(optional, nulled) > 0) continue;
    const Context context;
    int64_t position = 0;
    const auto pass = [&]<class Value>(Value value) {
      return position++ == nulled ? Value{} : value;
    };
    const std::tuple<stw_context*, Parameters...> call{context.get(), pass(arguments)...};
    CAPTURE(nulled);
    CHECK(std::apply(function, call) == STW_ERROR_ARGUMENT);
    CHECK_THAT(stw_error_message(context.get()),
               Catch::Matchers::StartsWith(name + ": ") && Contains("null"));
  }
}
#define CHECK_NULLS(name, optional, ...) check_nulls(#name, Shape optional, stw_##name, __VA_ARGS__)

TEST_CASE_METHOD(Fixture, "a null argument is named") {
  const Tensor data = table();
  const Tensor ids = i64({0, 1, 1, 0});
  const Tensor trained = learned(table());
  const Optimizer wrapped = optimizer_for({trained}, STW_SGD, 1);
  const Archive archive(context);
  stw_tensor* t = data.get();
  stw_tensor* i = ids.get();
  stw_tensor* p = trained.get();
  stw_tensor* out = nullptr;
  stw_archive* opened = nullptr;
  stw_optimizer* created = nullptr;
  DLManagedTensorVersioned* lent = nullptr;
  const int64_t extent = 8;
  std::array<float, 8> buffer{};

  CHECK_NULLS(tensor_create, (), STW_F32, &extent, 1, buffer.data(), &out);
  CHECK_NULLS(tensor_read, (), t, STW_F32, buffer.data(), 8);
  CHECK_NULLS(tensor_to_dlpack, (), t, &lent);
  CHECK_NULLS(tensor_from_dlpack, ({1}), lent, &out);
  CHECK_NULLS(tensor_set_requires_grad, (), t, 1);
  CHECK_NULLS(full, (), STW_F32, &extent, 1, 0, &out);
  CHECK_NULLS(fill, (), t, 0);
  CHECK_NULLS(add, (), t, t, &out);
  CHECK_NULLS(concat, (), &t, 1, 0, &out);
  CHECK_NULLS(take, ({3}), t, i, 0, nullptr, &out);
  CHECK_NULLS(take_into, ({3}), t, i, 0, nullptr, t);
  CHECK_NULLS(index_add_inplace, ({4}), t, i, t, 0, nullptr);
  CHECK_NULLS(embedding_bag, ({2, 3, 5}), t, i, i, nullptr, STW_REDUCE_SUM, nullptr, &out);
  CHECK_NULLS(multi_embedding_bag, ({2, 3, 6}), &t, &i, &i, nullptr, 1, STW_REDUCE_SUM, nullptr,
              &out);
  CHECK_NULLS(group_by_id, (), i, 2, &out, &out);
  CHECK_NULLS(backward, ({1}), p, nullptr);
  CHECK_NULLS(grad, ({3, 4}), p, &p, 1, nullptr, nullptr, &out);
  CHECK_NULLS(pending_grad, (), p, &out);
  CHECK_NULLS(optimizer_create, ({2}), &p, 1, nullptr, &created);
  CHECK_NULLS(optimizer_step, (), wrapped.get());
  CHECK_NULLS(optimizer_save_state, (), wrapped.get(), archive.get(), "");
  CHECK_NULLS(optimizer_load_state, (), wrapped.get(), archive.get(), "");
  CHECK_NULLS(archive_create, (), &opened);
  CHECK_NULLS(archive_set_tensor, (), archive.get(), "name", t);
  CHECK_NULLS(archive_tensor, (), archive.get(), "name", &out);
  CHECK_NULLS(archive_set_metadata, (), archive.get(), "key", "value");
  CHECK_NULLS(archive_save, (), archive.get(), "");
  CHECK_NULLS(archive_load, (), "", &opened);
  CHECK_NULLS(archive_map, (), "", &opened);
  CHECK_NULLS(archive_load_bytes, (), buffer.data(), 8, &opened);
  CHECK_NULLS(context_set_device, ({1}), "cpu", nullptr);
  CHECK_NULLS(backend_load, (), "");
  CHECK_NULLS(backend_register, (), nullptr);
  CHECK(stw_context_create(nullptr) == STW_ERROR_ARGUMENT);
  CHECK_THAT(REPORT_OF(concat(context, {data, Tensor()}, 0)),
             Contains("parts") && Contains("null"));
  CHECK(text(data) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE("properties of a null handle are empty, and releasing it does nothing") {
  stw_tensor_release(nullptr);
  stw_context_release(nullptr);
  stw_optimizer_release(nullptr);
  stw_archive_release(nullptr);
  CHECK_THAT(stw_error_message(nullptr), Contains("null"));
  CHECK(Shape{stw_tensor_dtype(nullptr), stw_tensor_ndim(nullptr), stw_tensor_size(nullptr),
              stw_tensor_requires_grad(nullptr), stw_tensor_is_read_only(nullptr),
              stw_tensor_quantized_bits(nullptr), stw_optimizer_group_count(nullptr),
              stw_archive_tensor_count(nullptr),
              stw_archive_metadata_count(nullptr)} == Shape(9, 0));
  CHECK(std::vector<const void*>{
            stw_tensor_shape(nullptr), stw_tensor_strides(nullptr), stw_tensor_data(nullptr),
            stw_tensor_device(nullptr), stw_archive_tensor_name(nullptr, 0),
            stw_archive_metadata(nullptr, "key")} == std::vector<const void*>(6));
  CHECK(std::isnan(stw_optimizer_learning_rate(nullptr, 0)));
}

TEST_CASE_METHOD(Fixture, "a handle of another kind is refused") {
  const Archive archive(context);
  const Tensor data = table();
  stw_tensor* out = nullptr;
  CHECK(stw_relu(context.get(), reinterpret_cast<stw_tensor*>(archive.get()), &out) ==
        STW_ERROR_ARGUMENT);
  CHECK(stw_relu(reinterpret_cast<stw_context*>(data.get()), data.get(), &out) ==
        STW_ERROR_ARGUMENT);
  CHECK(stw_optimizer_step(context.get(), reinterpret_cast<stw_optimizer*>(data.get())) ==
        STW_ERROR_ARGUMENT);
}

TEST_CASE_METHOD(Fixture, "a failed call sets every output to null") {
  const Tensor data = table();
  const Tensor trained = learned(table());
  std::array<stw_tensor*, 6> outputs{};
  outputs.fill(data.get());
  const std::array inputs{trained.get(), data.get()};
  CHECK(stw_take(context.get(), data.get(), i64({4}).get(), 0, nullptr, &outputs[0]) ==
        STW_ERROR_INDEX);
  CHECK(stw_top_k(context.get(), data.get(), nullptr, nullptr, 1, 7, nullptr, &outputs[1],
                  &outputs[2]) == STW_ERROR_SHAPE);
  CHECK(stw_grad(context.get(), trained.get(), inputs.data(), 2, nullptr, nullptr, &outputs[3]) ==
        STW_ERROR_AUTOGRAD);
  CHECK(stw_relu(nullptr, data.get(), &outputs[5]) == STW_ERROR_ARGUMENT);
  CHECK(outputs == std::array<stw_tensor*, 6>{});
}

TEST_CASE_METHOD(Fixture, "optional outputs can be skipped") {
  const Tensor data = f32({5, 7, 5});
  stw_tensor* out = nullptr;
  const auto result = [&](stw_status status) {
    context.check(status);
    return text(Tensor::adopt(out));
  };
  CHECK(result(stw_top_k(context.get(), data.get(), nullptr, nullptr, 1, 0, nullptr, &out,
                         nullptr)) == "[7]");
  CHECK(result(stw_top_k(context.get(), data.get(), nullptr, nullptr, 1, 0, nullptr, nullptr,
                         &out)) == "[1]");
  CHECK(result(stw_unique(context.get(), data.get(), &out, nullptr, nullptr)) == "[5,7]");
  CHECK(result(stw_segment_reduce(context.get(), data.get(), i64({0, 3}).get(), nullptr,
                                  STW_REDUCE_MAX, nullptr, &out, nullptr)) == "[7]");
}

TEST_CASE_METHOD(Fixture, "fields beyond an option struct's size take their defaults") {
  const Tensor data = f32({10});
  const Tensor ids = i64({4});
  const auto taken = [&](const stw_gather_options& options) {
    stw_tensor* out = nullptr;
    context.check(stw_take(context.get(), data.get(), ids.get(), 0, &options, &out));
    return text(Tensor::adopt(out));
  };
  stw_gather_options options{0, STW_INDEX_WRAP, 7, 99};
  CHECK_THAT(REPORT_OF(taken(options)), Contains("struct_size"));
  stw_gather_options_init(&options, offsetof(stw_gather_options, fill_value));
  CHECK(options.mode == STW_INDEX_RAISE);
  CHECK(options.fill_value == 7);
  options.mode = STW_INDEX_FILL;
  CHECK(taken(options) == "[0]");
}

// The fields after `struct_size`, of which `real` is a double.
template <class Options>
Values defaults(void (*init)(Options*, int64_t), size_t real = 0) {
  Options options;
  std::memset(&options, 0x55, sizeof options);
  init(&options, sizeof options);
  CHECK(options.struct_size == sizeof options);
  Bytes image(sizeof options);
  std::memcpy(image.data(), &options, sizeof options);
  Values fields = decode(STW_I64, image);
  fields[real] = decode(STW_F64, image)[real];
  return {fields.begin() + 1, fields.end()};
}

TEST_CASE("each option struct starts from its documented defaults") {
  CHECK(defaults(stw_borrow_options_init) == Values{0});
  CHECK(defaults(stw_grad_options_init) == Values{0});
  CHECK(defaults(stw_reduction_options_init) == Values{0});
  CHECK(defaults(stw_cross_entropy_options_init) == Values{STW_REDUCE_MEAN, 0, -100});
  CHECK(defaults(stw_embedding_options_init) == Values{-1, 0});
  CHECK(defaults(stw_bag_options_init) == Values{-1, 0, 0});
  CHECK(defaults(stw_renorm_options_init, 1) == Values{2});
  CHECK(defaults(stw_gather_options_init, 2) == Values{STW_INDEX_RAISE, 0, 0});
  CHECK(defaults(stw_scatter_options_init) == Values{STW_INDEX_RAISE, 1});
  CHECK(defaults(stw_segment_options_init, 1) == Values{0});
  CHECK(defaults(stw_sort_options_init) == Values{0, 0});
  CHECK(defaults(stw_top_k_options_init) == Values{0, 0});
  CHECK(defaults(stw_cumsum_options_init) == Values{0, 0});
  CHECK(defaults(stw_searchsorted_options_init) == Values{0});
}

TEST_CASE("handles are released in any order") {
  const CleanProcess clean;
  std::array order{0, 1, 2, 3, 4};
  do {
    std::optional<Context> context(std::in_place);
    Tensor data = parameter(*context, full(*context, STW_F32, {2}, 3));
    Tensor squares = multiply(*context, data, data);
    std::optional<Optimizer> optimizer(std::in_place, *context, Tensors{data},
                                       optimizer_options(STW_ADAM));
    std::optional<Archive> archive(std::in_place, *context);
    optimizer->save_state(*context, *archive, "");
    backward(*context, squares);
    const std::array<std::function<void()>, 5> releases{
        [&] { context.reset(); }, [&] { data = {}; }, [&] { squares = {}; },
        [&] { optimizer.reset(); }, [&] { archive.reset(); }};
    for (const int next : order) {
      releases[next]();
      if (squares) CHECK(read<float>(Context(), squares) == std::vector<float>{9, 9});
    }
  } while (std::ranges::next_permutation(order).found);
}

}  // namespace
}  // namespace strewn::tests
