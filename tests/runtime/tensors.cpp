#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a created tensor is a copy, and a borrowed one is not") {
  std::array<float, 6> elements{1, 2, 3, 4, 5, 6};
  const Tensor created = tensor(context, {2, 3}, elements);
  const Tensor borrowed = borrow(context, STW_F32, {3, 2}, {-1, 3}, &elements[2]);
  elements[0] = 9;
  CHECK(text(created) == "[[1,2,3],[4,5,6]]");
  CHECK(created.strides() == Strides{3, 1});
  CHECK(text(borrowed) == "[[3,6],[2,5],[9,4]]");
  CHECK(borrowed.data() == &elements[2]);
}

TEST_CASE_METHOD(Fixture, "views share their storage, and copies do not") {
  const Tensor data = table();
  for (const Tensor& view :
       {reshape(context, data, {2, -1}), transpose(context, data, {}),
        slice(context, data, 0, 0, 4, 2), expand(context, data, {3, 4, 2}), detach(context, data),
        reshape(context, slice(context, data, 1, 0, 1, 1), {2, 2})}) {
    CHECK(view.data() == data.data());
  }
  for (const Tensor& fresh :
       {copy(context, data), cast(context, data, STW_F32), transfer(context, data),
        concat(context, {data}, 0), sum(context, reshape(context, data, {1, 8}), {0}),
        reshape(context, transpose(context, data, {}), {8})}) {
    CHECK(fresh.data() != data.data());
  }
}

TEST_CASE_METHOD(Fixture, "every write refuses read-only storage and its views") {
  const std::array<float, 4> elements{1, 2, 3, 4};
  const Tensor constant = transpose(context, borrow(context, {2, 2}, elements), {});
  const Tensor square = f32({2, 2}, {0, 0, 0, 0});
  const Tensor ids = i64({0, 1});
  const Tensor pairs = i64({2, 2}, {0, 1, 1, 0});
  for (const Failure& failure : {
           FAILURE_OF(fill(context, constant, 0)),
           FAILURE_OF(copy_into(context, square, constant)),
           FAILURE_OF(take_into(context, square, ids, 0, constant)),
           FAILURE_OF(gather_nd_into(context, square, i64({2, 1}, {0, 1}), constant)),
           FAILURE_OF(linear_into(context, square, square, {}, constant)),
           FAILURE_OF(embedding_into(context, square, ids, constant)),
           FAILURE_OF(embedding_bag_into(context, square, pairs, {}, {}, STW_REDUCE_SUM, constant)),
           FAILURE_OF(multi_embedding_bag_into(context, {square}, {pairs}, {}, {}, STW_REDUCE_SUM,
                                               constant)),
           FAILURE_OF(renorm_rows(context, constant, ids, 1)),
           FAILURE_OF(index_copy_inplace(context, constant, ids, square, 0)),
           FAILURE_OF(index_add_inplace(context, constant, ids, square, 0)),
           FAILURE_OF(index_fill_inplace(context, constant, ids, f32({0}), 0)),
           FAILURE_OF(index_reduce_inplace(context, constant, ids, square, 0, STW_REDUCE_MIN)),
           FAILURE_OF(scatter_nd_inplace(context, constant, pairs, f32({0}), STW_REDUCE_NONE)),
           FAILURE_OF(
               scatter_along_axis_inplace(context, constant, pairs, square, 0, STW_REDUCE_NONE)),
       }) {
    INFO(failure.report());
    CHECK(failure.status == STW_ERROR_READ_ONLY);
  }
  CHECK(text(constant) == "[[1,3],[2,4]]");
  CHECK_FALSE(copy(context, constant).is_read_only());
}

TEST_CASE_METHOD(Fixture, "reading converts, and checks the count") {
  const Tensor data = f32({-1.9, 2.9, 300, kNan});
  CHECK(read<int32_t>(context, data) == std::vector{-1, 2, 300, 0});
  CHECK(read<uint8_t>(context, data) == Bytes{0, 2, 255, 0});
  std::array<float, 3> few{};
  CHECK(stw_tensor_read(context.get(), data.get(), STW_F32, few.data(), 3) != STW_OK);
  CHECK_THAT(stw_error_message(context.get()), Contains("3") && Contains("4"));
  CHECK(few[0] == 0);
}

TEST_CASE_METHOD(Fixture, "a shape or an address that cannot be is refused") {
  const std::array<double, 2> elements{};
  const auto borrowing = [&](const Shape& shape, const Strides& strides, const void* address) {
    return REPORT_OF(borrow(context, STW_F64, shape, strides, address));
  };
  CHECK_THAT(borrowing({-1}, {}, elements.data()), Contains("negative"));
  CHECK_THAT(borrowing(Shape(9, 1), {}, elements.data()), Contains("8"));
  CHECK_THAT(borrowing({INT64_MAX, 4}, {}, elements.data()), Contains("elements"));
  CHECK_THAT(borrowing({2}, {INT64_MIN}, elements.data()), Contains("strides"));
  CHECK_THAT(borrowing({1}, {}, nullptr), Contains("null"));
  CHECK_THAT(borrowing({1}, {}, reinterpret_cast<const char*>(elements.data()) + 4),
             Contains("aligned"));
  CHECK(text(borrow(context, STW_F64, {0}, {}, nullptr)) == "[]");
}

TEST_CASE_METHOD(Fixture, "a slice takes the ends of i64 as its step") {
  CHECK(text(slice(context, table(), 0, 1, INT64_MAX, INT64_MAX)) == "[[3,4]]");
  CHECK(text(slice(context, table(), 0, INT64_MAX, INT64_MIN, INT64_MIN)) == "[[7,8]]");
}

}  // namespace
}  // namespace strewn::tests
