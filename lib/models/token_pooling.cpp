#include "models/token_pooling.hpp"

#include <algorithm>
#include <cmath>

#include "ops/operands.hpp"
#include "ops/operators.hpp"

namespace stw::models {
namespace {

// For each mode, its name and the flag that older files have for it.
constexpr std::string_view kModeNames[] = {
    "cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"};
constexpr std::string_view kModeFlags[] = {
    "pooling_mode_cls_token",           "pooling_mode_max_tokens",
    "pooling_mode_mean_tokens",         "pooling_mode_mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens", "pooling_mode_lasttoken"};

}  // namespace

TokenPooling::TokenPooling(const Recipe& recipe, bool is_causal) {
  io::Json config;
  if (!recipe.modules.empty()) {
    if (recipe.modules.size() < 2 || recipe.modules[1].type != "Pooling")
      io::refuse("its modules have no Pooling after the ", recipe.modules[0].type);
    config = recipe.modules[1].config;
    if (!config) io::refuse("it has no ", recipe.modules[1].prefix, "config.json");
  }
  const auto add = [&](io::Json name) {
    const auto* found = std::ranges::find(kModeNames, name.text());
    if (found == std::end(kModeNames) || modes_.size() == std::size(kModeNames))
      io::refuse("Strewn lacks the pooling ", name.text());
    modes_.push_back(static_cast<Mode>(found - kModeNames));
  };
  if (const io::Json named = config["pooling_mode"]; named.is_list()) {
    for (const io::Json name : named.items()) add(name);
  } else if (named) {
    add(named);
  } else {
    for (size_t mode = 0; mode < std::size(kModeFlags); ++mode) {
      if (config[kModeFlags[mode]].flag_or(false)) modes_.push_back(static_cast<Mode>(mode));
    }
  }
  if (modes_.empty()) modes_ = {is_causal && !config ? kLast : kMean};
  if (!recipe.prompt.empty() && !config["include_prompt"].flag_or(true))
    io::refuse("Strewn lacks pooling that leaves the prompt out");
  for (const char* key : {"word_embedding_dimension", "embedding_dimension"}) {
    if (config[key]) stated_width_ = config[key].integer(1, INT64_MAX);
  }
}

void TokenPooling::require_token_width(int64_t width) const {
  if (width == 0 || (stated_width_ != 0 && stated_width_ != width))
    io::refuse("its pooling is for vectors of width ", stated_width_, ", and its ONNX model gives ",
               width);
}

// Of the token at `place`, where the mode is a weighted sum.
float TokenPooling::weight(Mode mode, size_t place, size_t length) {
  const auto count = static_cast<float>(length);
  if (mode == kWeightedMean) return static_cast<float>(place + 1) / (count * (count + 1) / 2);
  if (mode == kSumOverRoot) return 1 / std::sqrt(count);
  return mode == kMean ? 1 / count : 1;
}

// Every mode is a bag over the table of all the tokens' vectors.
Tensor TokenPooling::apply(Context& context, const Tensor& tokens,
                           std::span<const text::Encoded::Row> texts) const {
  const int64_t length = tokens.shape()[1];
  Tensor table = ops::reshape(context, tokens, {std::ssize(texts) * length, tokens.shape()[2]});
  if (table.dtype() != STW_F32) table = ops::cast(context, table, STW_F32);
  const auto vector = [&](stw_dtype dtype, const auto& values) {
    return ops::upload(context, dtype, {std::ssize(values)}, values.data());
  };
  std::vector<Tensor> results;
  for (const Mode mode : modes_) {
    std::vector<int64_t> rows, offsets;
    std::vector<float> weights;
    for (const auto& [ids, type_ids] : texts) {
      const int64_t first_row = std::ssize(offsets) * length;
      offsets.push_back(std::ssize(rows));
      for (size_t place = 0; place < ids.size(); ++place) {
        if ((mode == kFirst && place > 0) || (mode == kLast && place + 1 < ids.size())) continue;
        rows.push_back(first_row + static_cast<int64_t>(place));
        weights.push_back(weight(mode, place, ids.size()));
      }
    }
    results.push_back(ops::embedding_bag(context, table, vector(STW_I64, rows),
                                         vector(STW_I64, offsets),
                                         mode == kMax ? Tensor() : vector(STW_F32, weights),
                                         mode == kMax ? STW_REDUCE_MAX : STW_REDUCE_SUM));
  }
  return results.size() == 1 ? results[0] : ops::concat(context, results, 1);
}

}  // namespace stw::models
