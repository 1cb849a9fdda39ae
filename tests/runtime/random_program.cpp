#include "runtime/random_program.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kTableRows = 90, kFields = 3;
enum : uint8_t { kTable, kScalars, kMatrix, kWideMatrix, kColumn, kRow };
enum : uint8_t { kIds, kFieldIds, kFlatIds, kOffsets, kFeatures, kLabels };

}  // namespace

RandomProgram::RandomProgram(const Context& context, uint64_t seed, bool trains)
    : context_(context), seed_(seed), trains_(trains) {
  Draw draw(~seed);
  dtype_ = draw.one_in(5) ? STW_F64 : STW_F32;
  width_ = draw.among({1, 3, 8, 17, 32, 40});
  context.set_seed(static_cast<int64_t>(seed));
  for (const Shape& shape : {Shape{kTableRows, width_}, Shape{kTableRows}, Shape{width_, width_},
                             Shape{width_, 2 * width_}, Shape{1, width_}, Shape{width_}}) {
    const Tensor weight = random_uniform(context, dtype_, shape, -0.5, 0.5);
    weights_.push_back(trains ? parameter(context, weight) : weight);
  }
}

std::vector<Tensor> RandomProgram::draw_inputs(Draw& draw, int64_t batch) const {
  const Context& context = context_;
  const auto ids = [&](const Shape& shape, int64_t limit) {
    return random_integers(context, STW_I64, shape, 0, limit);
  };
  std::vector<int64_t> offsets = {0};
  for (int64_t i = 0; i < batch; ++i) offsets.push_back(offsets.back() + draw.below(5));
  // Half of all programs get their features column by column, as R and Julia hold them.
  const Tensor features =
      seed_ % 2 == 0
          ? random_uniform(context, dtype_, {batch, width_}, -1, 1)
          : transpose(context, random_uniform(context, dtype_, {width_, batch}, -1, 1), {});
  return {ids({batch}, kTableRows),
          ids({batch, kFields}, kTableRows),
          ids({offsets.back()}, kTableRows),
          tensor(context, {batch + 1}, offsets),
          features,
          ids({batch}, width_)};
}

// Every value is [batch, width].
Tensor RandomProgram::next_value(Draw& draw, const std::vector<Tensor>& in, const Tensor& a,
                                 const Tensor& b) const {
  const Context& c = context_;
  const std::vector<Tensor>& w = weights_;
  const auto column = [&](const Tensor& flat) { return reshape(c, flat, {-1, 1}); };
  const auto fields = [&] { return sin(c, embedding(c, w[kTable], in[kFieldIds])); };
  switch (draw.below(20)) {
    case 0:
      return subtract(c, a, b);
    case 1:
      return multiply(c, a, cos(c, b));
    case 2:
      return sin(c, linear(c, a, w[kMatrix], w[kRow]));
    case 3:
      return linear(c, a, w[kMatrix], {}, {STW_ACTIVATION_TANH});
    case 4:
      return sin(c, matmul(c, a, w[kMatrix]));
    case 5:
      return sin(c,
                 linear(c, concat(c, {a, b}, 1), w[kWideMatrix], w[kRow], {STW_ACTIVATION_RELU}));
    case 6:
      return subtract(c, a, sin(c, linear(c, b, w[kColumn], {})));
    case 7:
      return multiply(c, a, column(sin(c, row_dots(c, a, b))));
    case 8:
      return subtract(c, a, mean(c, b, {1}, {true}));
    case 9:
      return subtract(c, a, sin(c, sum(c, b, {0})));  // every row needs all the others
    case 10:
      return softmax(c, a, -1);
    case 11:
      return layer_norm(c, a, w[kRow], {}, {0.1});
    case 12:
      return trains_ ? dropout(c, a, 0.25) : abs(c, a);
    case 13:
      return subtract(c, a, sum(c, fields(), {1}));
    case 14:
      return max(c, multiply(c, fields(), reshape(c, a, {-1, 1, width_})), {1});
    case 15:
      return subtract(c, a, embedding_bag(c, w[kTable], in[kFieldIds], {}, {}, STW_REDUCE_MEAN));
    case 16:
      return subtract(c, a,
                      embedding_bag(c, w[kTable], in[kFlatIds], in[kOffsets], {}, STW_REDUCE_SUM,
                                    {.include_last_offset = true}));
    case 17:
      return subtract(c, a, column(take(c, w[kScalars], in[kIds], 0)));
    case 18:
      return slice(c, a, draw.below(2), -1, INT64_MIN, -1);
    default: {
      const Tensor rows = fields();
      return sin(c, sum(c, matmul(c, matmul(c, rows, transpose(c, rows, {0, 2, 1})), rows), {1}));
    }
  }
}

std::vector<Tensor> RandomProgram::operator()(const std::vector<Tensor>& inputs) const {
  const Context& context = context_;
  Draw draw(seed_);
  std::vector<Tensor> values = {inputs[kFeatures],
                                embedding(context, weights_[kTable], inputs[kIds])};
  for (int64_t left = draw.between(4, 16); left > 0; --left)
    values.push_back(
        next_value(draw, inputs, values.back(), values[draw.below(std::ssize(values))]));
  const Tensor result = subtract(context, values.back(), values[1]);
  const Tensor loss = draw.one_in(2) ? cross_entropy(context, result, inputs[kLabels], {})
                                     : huber_loss(context, result, inputs[kFeatures]);
  return {loss, values[values.size() / 2], transpose(context, result, {})};
}

}  // namespace strewn::tests
