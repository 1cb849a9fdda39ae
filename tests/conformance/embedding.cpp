#include "reference/embedding.hpp"

#include <cmath>

#include "harness/conform.hpp"
#include "reference/dense.hpp"

namespace strewn::tests {
namespace {

using reference::Lookup;

constexpr std::array<stw_dtype, 1> kQuantizedResult{STW_F32};

// How a table is stored: as it is, or quantised to `bits`.
struct Packing {
  Array decoded(const Array& table) const {
    return bits == 0 ? table : reference::dequantize_rows(table, bits, width);
  }
  Tensor marked(const Context& context, const Tensor& table) const {
    return bits == 0 ? table : as_quantized(context, table, bits, width);
  }

  int64_t bits;
  int64_t width;
};

Packing draw_packing(Trial& trial, bool quantized, int64_t width) {
  return {quantized && width > 0 ? trial.among({4, 8}) : 0, width};
}

Array draw_table(Trial& trial, const Packing& packing, stw_reduce reduce) {
  const Shape shape{trial.rows, packing.width};
  if (packing.bits == 0) return trial.members(shape, reduce, 1);
  return reference::quantize_rows(trial.reals(STW_F32, shape, -1, 1), packing.bits);
}

Lookup draw_lookup(Trial& trial, stw_reduce reduce) {
  return {.reduce = reduce,
          .padding_index = trial.rows > 0 && trial.one_in(3) ? trial.below(trial.rows) : -1,
          .scale_by_frequency = trial.one_in(4),
          .include_last_offset = trial.one_in(2)};
}

int64_t padding_from_base(const Lookup& lookup, int64_t base) {
  return lookup.padding_index < 0 ? -1 : lookup.padding_index + base;
}

std::string describe_lookup(const Lookup& lookup, const Packing& packing) {
  return describe({{"reduce", lookup.reduce},
                   {"padding", lookup.padding_index},
                   {"scale_by_frequency", lookup.scale_by_frequency},
                   {"include_last_offset", lookup.include_last_offset},
                   {"bits", packing.bits}});
}

Case embedding_case(Trial& trial, bool quantized) {
  const Packing packing = draw_packing(trial, quantized, trial.width);
  const Lookup lookup = draw_lookup(trial, STW_REDUCE_NONE);
  const EmbeddingOptions options{padding_from_base(lookup, trial.base), lookup.scale_by_frequency};
  const Shape picked = trial.rows == 0 ? Shape{0} : trial.index_shape(2);
  return {.settings = describe_lookup(lookup, packing),
          .inputs = {draw_table(trial, packing, STW_REDUCE_NONE),
                     trial.ids(picked, trial.rows, trial.spread())},
          .expected =
              [=](const Arrays& in) {
                return reference::embedding(packing.decoded(in[0]), in[1], lookup);
              },
          .call =
              [=](const Operands& in) {
                return embedding(in.context, packing.marked(in.context, in[0]), in[1], options);
              },
          .into =
              [=](const Operands& in, const Tensor& out) {
                embedding_into(in.context, packing.marked(in.context, in[0]), in[1], out, options);
              },
          .rounding = quantized ? sum_of(1) : Rounding{},
          .differentiable = {0},
          .bound = {1, "indices", {trial.rows}}};
}

// Bags over one table or several. Each table has four inputs: itself, ids, offsets and weights.
class Bags {
 public:
  Bags(Trial& trial, stw_reduce reduce, bool quantized, int64_t tables)
      : lookup_(draw_lookup(trial, reduce)),
        options_{padding_from_base(lookup_, trial.base), lookup_.scale_by_frequency,
                 lookup_.include_last_offset} {
    const int64_t bags = trial.scale == Scale::kLarge ? trial.count / trial.among({2, 20, 100})
                                                      : trial.between(1, 6);
    for (int64_t i = 0; i < tables; ++i) {
      const int64_t width = i == 0 ? trial.width : trial.between(0, trial.width + 1);
      packings_.push_back(draw_packing(trial, quantized && (i == 0 || trial.one_in(2)), width));
      add_table(trial, bags);
    }
    example_.settings = describe_lookup(lookup_, packings_[0]);
    example_.rounding = sum_of(std::max<int64_t>(longest_, 2) * 4,
                               quantized && !sums() ? stw_reduce{STW_REDUCE_MEAN} : reduce);
    example_.rounding.size *= 4;
    example_.has_f64_form = !quantized;
    example_.expected = [packings = packings_, lookup = lookup_](const Arrays& in) {
      Arrays parts;
      for (size_t i = 0; i < packings.size(); ++i) {
        parts.push_back(reference::embedding_bag(packings[i].decoded(in[4 * i]), in[4 * i + 1],
                                                 in[4 * i + 2], in[4 * i + 3], lookup));
      }
      return reference::concat(parts, 1);
    };
  }

  Case single() const {
    Case example = example_;
    example.call = [packing = packings_[0], reduce = lookup_.reduce,
                    options = options_](const Operands& in) {
      return embedding_bag(in.context, packing.marked(in.context, in[0]), in[1], in[2], in[3],
                           reduce, options);
    };
    example.into = [packing = packings_[0], reduce = lookup_.reduce, options = options_](
                       const Operands& in, const Tensor& out) {
      embedding_bag_into(in.context, packing.marked(in.context, in[0]), in[1], in[2], in[3], reduce,
                         out, options);
    };
    return example;
  }

  Case multiple() const {
    const auto lists = [packings = packings_](const Operands& in) {
      std::array<Tensors, 4> all;
      for (int64_t i = 0; i < std::ssize(in.tensors); ++i) {
        all[i % 4].push_back(i % 4 == 0 ? packings[i / 4].marked(in.context, in[i]) : in[i]);
      }
      return all;
    };
    Case example = example_;
    example.call = [=, reduce = lookup_.reduce, options = options_](const Operands& in) {
      const auto all = lists(in);
      return multi_embedding_bag(in.context, all[0], all[1], all[2], all[3], reduce, options);
    };
    example.into = [=, reduce = lookup_.reduce, options = options_](const Operands& in,
                                                                    const Tensor& out) {
      const auto all = lists(in);
      multi_embedding_bag_into(in.context, all[0], all[1], all[2], all[3], reduce, out, options);
    };
    return example;
  }

 private:
  bool sums() const {
    return lookup_.reduce == STW_REDUCE_SUM || lookup_.reduce == STW_REDUCE_MEAN;
  }

  void add_table(Trial& trial, int64_t bags) {
    const int64_t first = std::ssize(example_.inputs);
    const bool one_a_row = trial.one_in(3);
    const Array ids = trial.ids(one_a_row ? Shape{bags, trial.count / bags} : Shape{trial.count},
                                trial.rows, trial.spread());
    const int64_t used =
        !one_a_row && lookup_.include_last_offset && trial.one_in(3) ? trial.count / 2 : ids.size();
    Array offsets = trial.offsets(bags, used);
    for (int64_t bag = 0; bag < bags; ++bag) {
      longest_ =
          std::max(longest_, one_a_row ? used / bags : offsets.index(bag + 1) - offsets.index(bag));
    }
    if (!lookup_.include_last_offset) {
      offsets.values.pop_back();
      offsets.shape = {bags};
    }
    // A mean's weights are positive, so that their sum is far from 0.
    const bool weighted = sums() && trial.one_in(2);
    const double least_weight = lookup_.reduce == STW_REDUCE_MEAN ? 0.5 : -1.5;
    example_.inputs.insert(
        example_.inputs.end(),
        {draw_table(trial, packings_.back(), lookup_.reduce), ids, one_a_row ? Array() : offsets,
         weighted ? trial.reals(trial.dtype, ids.shape, least_weight, 1.5) : Array()});
    if (packings_.back().bits == 0) example_.differentiable.push_back(first);
    if (weighted) example_.differentiable.push_back(first + 3);
    // A scaled gradient is no true derivative, so its mixed derivatives are not symmetric.
    if (weighted && lookup_.scale_by_frequency) example_.second_derivatives = false;
    if (used == ids.size() && packings_.back().width > 0)
      example_.bound = {first + 1, "indices", {trial.rows}};
  }

  Lookup lookup_;
  BagOptions options_;
  std::vector<Packing> packings_;
  int64_t longest_ = 0;
  Case example_;
};

stw_reduce any_bag_reduce(Trial& trial) {
  return trial.among({STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_MIN, STW_REDUCE_MAX});
}

TEST_CASE("embedding", "[embedding]") {
  conform(kFloatTypes, [](Trial& trial) { return embedding_case(trial, false); });
}

TEST_CASE("embedding in a quantised table", "[embedding][as_quantized]") {
  conform(kQuantizedResult, [](Trial& trial) { return embedding_case(trial, true); });
}

TEST_CASE("embedding_bag with a sum", "[embedding_bag]") {
  conform(kFloatTypes, [](Trial& trial) { return Bags(trial, STW_REDUCE_SUM, false, 1).single(); });
}

TEST_CASE("embedding_bag with a mean", "[embedding_bag]") {
  conform(kFloatTypes,
          [](Trial& trial) { return Bags(trial, STW_REDUCE_MEAN, false, 1).single(); });
}

TEST_CASE("embedding_bag with a min or a max", "[embedding_bag]") {
  conform(kFloatTypes, [](Trial& trial) {
    return Bags(trial, trial.among({STW_REDUCE_MIN, STW_REDUCE_MAX}), false, 1).single();
  });
}

TEST_CASE("embedding_bag in a quantised table", "[embedding_bag][as_quantized]") {
  conform(kQuantizedResult,
          [](Trial& trial) { return Bags(trial, any_bag_reduce(trial), true, 1).single(); });
}

TEST_CASE("multi_embedding_bag", "[multi_embedding_bag]") {
  conform(kFloatTypes, [](Trial& trial) {
    const bool quantized = trial.dtype == STW_F32 && trial.one_in(3);
    const int64_t tables = trial.scale == Scale::kLarge ? 2 : trial.between(1, 4);
    return Bags(trial, any_bag_reduce(trial), quantized, tables).multiple();
  });
}

TEST_CASE("row_dots with a quantised table", "[row_dots][as_quantized]") {
  conform(kQuantizedResult, [](Trial& trial) {
    const Packing packing = draw_packing(trial, true, std::max<int64_t>(trial.width, 1));
    const Shape shapes[] = {{packing.width}, {trial.rows, packing.width}, {2, 1, packing.width}};
    return Case{.settings = tests::describe({{"bits", packing.bits}, {"width", packing.width}}),
                .inputs = {draw_table(trial, packing, STW_REDUCE_NONE),
                           trial.values(STW_F32, shapes[trial.below(3)])},
                .expected =
                    [=](const Arrays& in) {
                      const Array terms = reference::combine(
                          in[1], packing.decoded(in[0]), [](double a, double b) { return a * b; });
                      return reference::reduce_axes(terms, {-1}, false, STW_REDUCE_SUM);
                    },
                .call =
                    [=](const Operands& in) {
                      return row_dots(in.context, packing.marked(in.context, in[0]), in[1]);
                    },
                .rounding = sum_of(packing.width + 1),
                .differentiable = {1},
                .has_f64_form = false};
  });
}

TEST_CASE("renorm_rows", "[renorm_rows]") {
  conform(kFloatTypes, [](Trial& trial) {
    const RenormOptions options{std::array{2.0, 2.0, 1.0, 3.0, 0.5, kInfinity}[trial.below(6)]};
    // Near the norm of a typical row, so that some rows are scaled and some are not.
    const double max_norm =
        trial.real(0.4, 0.8) * std::pow(static_cast<double>(trial.width + 1), 1 / options.order);
    const Shape picked = trial.rows == 0 ? Shape{0} : trial.index_shape(2);
    return Case{
        .settings = describe({{"max_norm", max_norm}, {"order", options.order}}),
        .inputs = {trial.values(trial.dtype, {trial.rows, trial.width}),
                   trial.ids(picked, trial.rows, trial.spread())},
        .expected =
            [=](const Arrays& in) {
              return reference::renorm_rows(in[0], in[1], max_norm, options.order);
            },
        .in_place =
            [=](const Operands& in) { renorm_rows(in.context, in[0], in[1], max_norm, options); },
        .rounding = {.terms = static_cast<double>(trial.width + 1), .size = 0},
        .bound = {1, "indices", {trial.rows}}};
  });
}

TEST_CASE("quantize_rows", "[quantize_rows]") {
  conform(kFloatTypes, [](Trial& trial) {
    const int64_t bits = trial.among({4, 8});
    const Shape shape{trial.rows, std::max<int64_t>(trial.width, 1)};
    const double reach = std::array{1.0, 1.0, 300.0, 1e-4}[trial.below(4)];
    const double centre = trial.one_in(3) ? 1 : 0;
    return Case{.settings = describe({{"bits", bits}}),
                .inputs = {trial.reals(trial.dtype, shape, centre - reach, centre + reach)},
                .expected = [=](const Arrays& in) { return reference::quantize_rows(in[0], bits); },
                .call = [=](const Operands& in) { return quantize_rows(in.context, in[0], bits); }};
  });
}

TEST_CASE("dequantize_rows", "[dequantize_rows][as_quantized]") {
  conform(kQuantizedResult, [](Trial& trial) {
    const Packing packing = draw_packing(trial, true, std::max<int64_t>(trial.width, 1));
    return Case{.settings = describe({{"bits", packing.bits}, {"width", packing.width}}),
                .inputs = {draw_table(trial, packing, STW_REDUCE_NONE)},
                .expected = [=](const Arrays& in) { return packing.decoded(in[0]); },
                .call =
                    [=](const Operands& in) {
                      return dequantize_rows(in.context, packing.marked(in.context, in[0]));
                    },
                .rounding = sum_of(1)};
  });
}

}  // namespace
}  // namespace strewn::tests
