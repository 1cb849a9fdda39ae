#include "models/classifier/lesson.hpp"

#include <cmath>
#include <numeric>

#include "models/classifier/scorer.hpp"
#include "models/classifier/shuffle.hpp"
#include "ops/operands.hpp"

namespace stw::models::classifier {
namespace {

// New features get rows until the table has this many, or 512 MB.
constexpr int64_t kMaxRows = 1 << 22, kMaxWeights = 1 << 27;
// New labels may widen it to 2 GB.
constexpr int64_t kMaxWidenedWeights = 1 << 29;
// Pairs and pieces that only one text has gain little, and are kept only if they cost little.
constexpr int64_t kCheapWeights = 1 << 21;

// No row stops learning altogether.
constexpr float kMinVariance = 1e-6F;
// A network's values are means, and so far smaller than those of a vector of length 1.
constexpr float kNetworkVariance = 2;

// Rows of whole vectors are faster, and most new labels fit in their spare columns.
int64_t padded_width(int64_t width) {
  const int64_t step = width <= 8 ? 1 : width <= 32 ? 4 : 16;
  return (width + step - 1) / step * step;
}

// Which features get rows first.
constexpr int32_t kTopPriority = 1023;
int32_t priority_of(Feature feature, int32_t frequency) {
  if (text::kind_of(feature) == text::kOtherFeature) return kTopPriority;
  const int32_t priority = std::min(frequency, kTopPriority / 2);
  return text::kind_of(feature) == text::kWordFeature ? 2 * priority : priority;
}

// From 1 for a feature of one text down to near 0 for one of all texts.
float rarity(int64_t frequency, int64_t texts) {
  const auto idf = [&](int64_t count) {
    return 1 + std::log(static_cast<float>(texts + 1) / static_cast<float>(count + 1));
  };
  const float ratio = idf(frequency) / idf(1);
  return ratio * std::sqrt(ratio);
}

// It has room for more rows. It is filled a part at a time, so that no other copy is ever whole.
Table widened(const Table& table, int64_t width, int64_t more_rows) {
  if (table.rows() * width > kMaxWidenedWeights) {
    fail(STW_ERROR_MEMORY, "labels", "the new labels would give the table ", table.rows() * width,
         " weights, and the limit is ", kMaxWidenedWeights, ": fit a new model on all the texts");
  }
  Table wide(1, width);
  if (table.bits() != 0) wide = wide.quantized(table.bits());
  wide.resize(0);
  wide.reserve(table.rows() + more_rows + table.rows() / 8);
  wide.resize(table.rows());
  const int64_t at_once = kCheapWeights / width + 1;
  for (int64_t first = 0; first < table.rows(); first += at_once) {
    Vector<int64_t> rows(static_cast<size_t>(std::min(at_once, table.rows() - first)));
    std::iota(rows.begin(), rows.end(), first);
    Context host;
    const Tensor values = table.gather(ops::upload(host, STW_I64, {std::ssize(rows)}, rows.data()));
    Table part(std::ssize(rows), width);
    for (int64_t i = 0; i < part.rows(); ++i)
      std::copy_n(values.data<float>() + i * table.width(), table.width(), part.writable_row(i));
    const Tensor encoded = wide.encode(part.view());
    for (int64_t i = 0; i < part.rows(); ++i) wide.write(first + i, encoded, i);
  }
  return wide;
}

// A random key that only whoever has all the texts can work out. The model's seed would not do
// for what goes into its file, since a reader could undo the shuffles and have the words in order.
uint64_t secret_of(const Examples& examples) {
  const std::span<const Feature> features = examples.features();
  return keys::checksum(reinterpret_cast<const char*>(features.data()),
                        static_cast<int64_t>(features.size_bytes()), examples.entry_count());
}

}  // namespace

Lesson::Lesson(const Parameters& model, const Examples& examples, int64_t labels,
               Rehearsal* rehearsal)
    : examples_(examples),
      labels_(labels),
      secret_(secret_of(examples)),
      numbering_(examples.features().size(), -1) {
  const int64_t needed = model.output.width_for(labels);
  const int64_t width = needed <= model.table.width() ? model.table.width() : padded_width(needed);
  choose_rows(model, examples, width);
  if (rehearsal) add_rows_of(*rehearsal);
  copy_rows(model, width);
  information_.resize(variances_.size());
}

void Lesson::choose_rows(const Parameters& model, const Examples& examples, int64_t width) {
  const std::span<const Feature> features = examples.features();
  const std::span<const int32_t> frequencies = examples.frequencies();
  const int64_t texts = model.texts_seen + examples.count();
  Vector<int64_t> new_by_priority(kTopPriority + 1);
  for (size_t i = 0; i < features.size(); ++i) {
    const int64_t row = model.table.rows() == 0 ? kMissing : model.row_of(features[i]);
    if (row == kMissing) {
      ++new_by_priority[priority_of(features[i], frequencies[i])];
      continue;
    }
    numbering_[i] = static_cast<int32_t>(model_rows_.size());
    model_rows_.push_back(row);
    float variance = row < model.variances.size() ? model.variances[row] : 0;
    if (!(variance >= 0 && variance < 1e6F)) fail_damaged();
    if (variance == 0) variance = kNetworkVariance * rarity(frequencies[i], texts);
    variances_.push_back(variance);
  }

  // Some room is left for later lessons. `quota` becomes how many of each priority get a row.
  int64_t room = std::max<int64_t>(std::min(kMaxRows, kMaxWeights / width) - model.table.rows(), 0);
  room -= room / 4;
  if (std::ssize(features) * width > kCheapWeights) new_by_priority[1] = 0;
  Vector<int64_t>& quota = new_by_priority;
  Vector<int64_t> next_place(kTopPriority + 1);
  int64_t added = 0;
  for (int32_t priority = kTopPriority; priority > 0; --priority) {
    next_place[priority] = added;
    added += quota[priority] = std::min(quota[priority], room - added);
  }

  // Busy rows lie together, for the cache. Among equals the order is random, and not the texts'.
  Vector<int32_t> order(features.size());
  std::iota(order.begin(), order.end(), 0);
  shuffle(order, secret_);
  const int64_t known = std::ssize(model_rows_);
  model_rows_.resize(known + added);
  std::iota(model_rows_.begin() + known, model_rows_.end(), model.table.rows());
  variances_.resize(known + added);
  new_features_.resize(added);
  for (const int32_t i : order) {
    const int32_t priority = priority_of(features[i], frequencies[i]);
    if (quota[priority] <= 0 || numbering_[i] >= 0) continue;
    --quota[priority];
    const int64_t place = next_place[priority]++;
    numbering_[i] = static_cast<int32_t>(known + place);
    new_features_[place] = features[i];
    const bool is_hash = text::kind_of(features[i]) != text::kOtherFeature;
    variances_[known + place] =
        importance(features[i]) * (is_hash ? rarity(frequencies[i], texts) : 1);
  }
}

void Lesson::add_rows_of(Rehearsal& rehearsal) {
  keys::KeySet rows(STW_KEYS_INTEGER);
  rows.reserve(std::ssize(model_rows_), std::ssize(model_rows_) * keys::kIntegerBytes);
  rows.insert(
      {reinterpret_cast<const char*>(model_rows_.data()), nullptr, std::ssize(model_rows_)});
  if (rows.size() != std::ssize(model_rows_)) fail_damaged();
  for (Entry& entry : rehearsal.entries) {
    const int64_t row = entry.row;
    rows.reserve(1, keys::kIntegerBytes);
    entry.row =
        static_cast<int32_t>(rows.place_of({reinterpret_cast<const char*>(&row), sizeof row}));
    if (entry.row == std::ssize(model_rows_)) model_rows_.push_back(row);
  }
  variances_.resize(model_rows_.size());
}

void Lesson::copy_rows(const Parameters& model, int64_t width) {
  table_ = Table(std::ssize(model_rows_), width);
  if (model.table.rows() == 0) return;
  Vector<int64_t> own_rows, old_rows;
  for (int64_t own = 0; own < table_.rows(); ++own) {
    if (model_rows_[own] >= model.table.rows()) continue;
    own_rows.push_back(own);
    old_rows.push_back(model_rows_[own]);
  }
  // A part at a time, so that the rows are not held twice.
  const int64_t old_width = model.table.width(), at_once = kCheapWeights / old_width + 1;
  for (int64_t first = 0; first < std::ssize(old_rows); first += at_once) {
    const int64_t count = std::min<int64_t>(at_once, std::ssize(old_rows) - first);
    Context host;
    const Tensor values = model.table.gather(ops::upload(host, STW_I64, {count}, &old_rows[first]));
    require_finite({values.data<float>(), static_cast<size_t>(values.size())});
    for (int64_t i = 0; i < count; ++i)
      std::copy_n(values.data<float>() + i * old_width, old_width,
                  table_.writable_row(own_rows[first + i]));
  }
}

void Lesson::write_to(Parameters& model, const keys::KeyList& added_labels,
                      const Exclusively& exclusively) {
  const int64_t old_rows = model.table.rows(), new_rows = std::ssize(new_features_);
  const keys::KeyList added = {reinterpret_cast<const char*>(new_features_.data()), nullptr,
                               new_rows};
  if (old_rows > 0)
    require_finite({table_.row(0), static_cast<size_t>(table_.rows() * table_.width())});
  const Tensor rows = model.table.encode(table_.view());

  // A part with no room is replaced by a copy, which is made while readers go on with the old one.
  const auto roomier = [](const auto& part, const auto& wanted) {
    std::optional<std::decay_t<decltype(part)>> copy;
    if (!part.has_room(wanted)) copy.emplace(part).reserve(wanted);
    return copy;
  };
  std::optional<Table> table;
  if (old_rows == 0) {
    table = table_;
  } else if (table_.width() != model.table.width()) {
    table = widened(model.table, table_.width(), new_rows);
  } else {
    table = roomier(model.table, new_rows);
  }
  auto features = roomier(model.features, added);
  auto variances = roomier(model.variances, old_rows + new_rows - model.variances.size());
  auto labels = added_labels.count > 0 ? roomier(model.labels, added_labels) : std::nullopt;
  auto samples = roomier(model.samples, LabelSamples::Room{labels_, examples_.entry_count()});

  exclusively([&]() noexcept {
    if (samples) std::swap(model.samples, *samples);
    if (table) std::swap(model.table, *table);
    if (features) std::swap(model.features, *features);
    if (variances) std::swap(model.variances, *variances);
    if (labels) std::swap(model.labels, *labels);
    model.table.resize(old_rows + new_rows);
    model.variances.resize(old_rows + new_rows);
    for (int64_t own = 0; own < table_.rows(); ++own) {
      const int64_t row = model_rows_[own];
      if (variances_[own] == 0) continue;
      if (old_rows > 0) model.table.write(row, rows, own);
      model.variances.writable()[row] =
          std::max(1 / (1 / variances_[own] + information_[own]), kMinVariance);
    }
    model.features.append(added);
    model.labels.append(added_labels);
    model.samples.resize(labels_);
    for (int64_t text = 0; text < examples_.text_count(); ++text) {
      model.samples.add(examples_[text], model_rows_, secret_);
      model.unlabelled_seen += examples_[text].labels.empty() ? 1 : 0;
    }
    model.texts_seen += examples_.text_count();
  });
}

}  // namespace stw::models::classifier
