// The conventions of the C API: null handles, outputs, and option structs.
#include <cmath>
#include <cstddef>
#include <cstring>
#include <optional>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a null tensor in a list is named") {
  CHECK_THAT(REPORT_OF(concat(context, {table(), Tensor()}, 0)),
             Contains("parts") && Contains("null"));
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
  CHECK(defaults(stw_search_options_init) == Values{STW_METRIC_DOT});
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
