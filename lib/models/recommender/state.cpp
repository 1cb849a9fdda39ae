#include "models/recommender/state.hpp"

#include "ops/checks.hpp"

namespace stw::models::recommender {
namespace {

constexpr std::string_view kFormat = "strewn recommender 1";
constexpr int64_t kMaxEpochs = 10'000;
constexpr double kMaxPenalty = 1e9;

std::string prefix_for(stw_side side) { return side == STW_USERS ? "users." : "items."; }

// Each of the two calls `visit(name, number)`, for loading and for saving.
template <class SomeRanker, class Visit>
void for_each_ranker_number(SomeRanker& ranker, const Visit& visit) {
  visit("ranker.most_disliked", ranker.most_disliked);
  visit("ranker.unit_weight", ranker.unit_weight);
  visit("ranker.popularity_gain", ranker.blend.popularity_gain);
  visit("ranker.least_liked", ranker.least_liked);
  visit("ranker.distance_exponent", ranker.distance_exponent);
  visit("ranker.recency", ranker.recency);
  visit("ranker.dense_gain", ranker.blend.dense_gain);
  visit("ranker.dense_exponent", ranker.blend.dense_exponent);
  visit("ranker.sparse_gain", ranker.blend.sparse_gain);
  visit("ranker.sparse_exponent", ranker.blend.sparse_exponent);
}

template <class SomeRater, class Visit>
void for_each_rater_number(SomeRater& rater, const Visit& visit) {
  visit("rater.mean", rater.mean);
  visit("rater.deviation", rater.deviation);
  visit("rater.lowest", rater.lowest);
  visit("rater.highest", rater.highest);
  visit("rater.mean_weight", rater.mean_weight);
}

Table plain_table(const ModelFile& file, const std::string& name, int64_t rows, int64_t width) {
  const Tensor& tensor = file.tensor(name, STW_F32, {rows, width});
  if (tensor.is_encoded()) file.refuse("its \"" + name + "\" is quantised");
  return Table(tensor);
}

Ranker read_ranker(const ModelFile& file, int64_t items) {
  Ranker ranker;
  ranker.vectors = Table(file.tensor("ranker.vectors", STW_F32, {items, ModelFile::kAny}));
  ranker.popularity = file.array<float>("ranker.popularity", items);
  ranker.biases = file.array<float>("ranker.biases", items);
  ranker.user_map = plain_table(file, "ranker.user_map", ranker.width(), ranker.width());
  ranker.items_without_neighbours = file.integer("ranker.items_without_neighbours", 0, items);
  ranker.neighbours = Lists(file, "ranker.neighbours.", false);
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    ranker.feature_vectors[side] = plain_table(
        file, "ranker." + prefix_for(side) + "feature_vectors", ModelFile::kAny, ranker.width());
  }
  return ranker;
}

Rater read_rater(const ModelFile& file, const State& state) {
  Rater rater;
  int64_t width = ModelFile::kAny;
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    const std::string prefix = "rater." + prefix_for(side);
    const int64_t rows = state.sides[side].ids.rows();
    Rater::Side& own = rater.sides[side];
    own.vectors = Table(file.tensor(prefix + "vectors", STW_F32, {rows, width}));
    width = own.vectors.width();
    own.masses = file.array<float>(prefix + "masses", rows);
    own.feature_vectors = plain_table(file, prefix + "feature_vectors", ModelFile::kAny, width);
    own.penalty = file.array<float>(prefix + "penalty", width);
    own.penalty_by_mass = file.array<float>(prefix + "penalty_by_mass", width);
    own.other_square = file.array<float>(prefix + "other_square", width);
  }
  if (width % cpu::simd::kRidgeWidthStep != 0 || width > cpu::simd::kMaxRidgeWidth)
    file.refuse(join({"its ratings' vectors have the width ", width}));
  return rater;
}

}  // namespace

void check_options(const stw_recommender_options& options) {
  ops::require_within(static_cast<double>(options.width), 0, cpu::simd::kMaxRidgeWidth, "width");
  ops::require_within(static_cast<double>(options.epochs), 0, kMaxEpochs, "epochs");
  ops::require_within(options.penalty, 0, kMaxPenalty, "penalty");
}

State State::from_archive(const io::Archive& archive, std::string name) {
  const ModelFile file(archive, std::move(name), "recommender");
  if (file.text("format") != kFormat) file.refuse("its format is \"" + file.text("format") + '"');
  State state;
  state.options = {.seed = file.integer("options.seed", INT64_MIN, INT64_MAX),
                   .width = file.integer("options.width", 0, cpu::simd::kMaxRidgeWidth),
                   .epochs = file.integer("options.epochs", 0, kMaxEpochs),
                   .penalty = file.number("options.penalty")};
  if (state.options.penalty < 0 || state.options.penalty > kMaxPenalty)
    file.refuse("its penalty is out of range");
  state.fitted_rows = file.integer("fitted_rows", 0, kMaxIds);
  state.has_all_events = file.integer("has_all_events", 0, 1) != 0;
  state.later_rows = file.integer("later_rows", 0, kMaxIds);
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    const std::string prefix = prefix_for(side);
    state.sides[side] = {IdIndex(file, prefix + "ids."), IdIndex(file, prefix + "feature_names."),
                         Lists(file, prefix + "features.", false)};
  }

  const bool has_ratings = file.has("rater.mean");
  const auto read = [&](const char* key, float& number) {
    number = static_cast<float>(file.number(key));
  };
  state.histories = Lists(file, "histories.", has_ratings);
  state.ranker = read_ranker(file, state.sides[STW_ITEMS].ids.rows());
  for_each_ranker_number(state.ranker, read);
  if (has_ratings) {
    for_each_rater_number(state.rater.emplace(read_rater(file, state)), read);
    if (state.rater->lowest > state.rater->highest) file.refuse("its ratings have no range");
  }
  return state;
}

io::Archive State::to_archive() const {
  io::Archive archive;
  const auto put = [&](const std::string& name, const auto& part) {
    archive.tensors.set(name, part.snapshot());
  };
  const auto write = [&](const char* key, float number) { set_number(archive, key, number); };
  archive.metadata.set("format", std::string(kFormat));
  set_integer(archive, "options.seed", options.seed);
  set_integer(archive, "options.width", options.width);
  set_integer(archive, "options.epochs", options.epochs);
  set_number(archive, "options.penalty", options.penalty);
  set_integer(archive, "fitted_rows", fitted_rows);
  set_integer(archive, "has_all_events", has_all_events);
  set_integer(archive, "later_rows", later_rows);
  histories.save(archive, "histories.");
  for_each_ranker_number(ranker, write);
  put("ranker.vectors", ranker.vectors);
  put("ranker.popularity", ranker.popularity);
  put("ranker.biases", ranker.biases);
  put("ranker.user_map", ranker.user_map);
  set_integer(archive, "ranker.items_without_neighbours", ranker.items_without_neighbours);
  ranker.neighbours.save(archive, "ranker.neighbours.");
  if (rater) for_each_rater_number(*rater, write);
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    const std::string prefix = prefix_for(side);
    sides[side].ids.save(archive, prefix + "ids.");
    sides[side].feature_names.save(archive, prefix + "feature_names.");
    sides[side].features.save(archive, prefix + "features.");
    put("ranker." + prefix + "feature_vectors", ranker.feature_vectors[side]);
    if (!rater) continue;
    const Rater::Side& own = rater->sides[side];
    put("rater." + prefix + "vectors", own.vectors);
    put("rater." + prefix + "masses", own.masses);
    put("rater." + prefix + "feature_vectors", own.feature_vectors);
    put("rater." + prefix + "penalty", own.penalty);
    put("rater." + prefix + "penalty_by_mass", own.penalty_by_mass);
    put("rater." + prefix + "other_square", own.other_square);
  }
  return archive;
}

State State::quantized(int64_t bits) const {
  State copy = *this;
  copy.ranker.vectors = ranker.vectors.quantized(bits);
  copy.ranker.neighbours = shortened(ranker.neighbours, ranker.popularity, 3 * bits);
  if (rater) copy.rater->sides[STW_ITEMS].vectors = rater->sides[STW_ITEMS].vectors.quantized(bits);
  return copy;
}

}  // namespace stw::models::recommender
