#include "models/classifier/label_samples.hpp"

#include <bit>
#include <cmath>

#include "contract/random.h"

namespace stw::models::classifier {
namespace {

// Entries in one label's sample, and in all of them.
constexpr int64_t kMinCapacity = 32, kMaxCapacity = 8192, kMaxSampled = 1 << 19;
// Made-up examples for each text of a lesson, and in all.
constexpr double kRehearsedPerText = 32, kMaxRehearsed = 1 << 17;
// A long text's features come in related groups, such as a word's pieces. Fewer and larger entries
// vary as much as those do, and cost less.
constexpr double kMaxEntries = 48;

// A value's code is its signed square root, in steps of 1 / 127.
uint8_t code_of(float value) {
  const float root = std::sqrt(std::min(std::abs(value), 1.0F));
  return static_cast<uint8_t>(128.5F + std::copysign(127 * root, value));
}

float value_of(uint8_t code) {
  const float root = static_cast<float>(code - 128) / 127;
  return root * std::abs(root);
}

// From 0 up to 1.
double uniform(uint64_t key, uint64_t draw) {
  return static_cast<double>(static_cast<int64_t>(stw_random_bits(key, draw) >> 11)) * 0x1p-53;
}

int64_t below(int64_t limit, double fraction) {
  return static_cast<int64_t>(fraction * static_cast<double>(limit));
}

}  // namespace

LabelSamples::LabelSamples(const ModelFile& file, int64_t labels)
    : capacity_(file.integer("samples.capacity", 0, kMaxCapacity)),
      texts_(file.array<int64_t>("samples.texts")),
      entries_(file.array<int64_t>("samples.entries", texts_.size())),
      sizes_(file.array<int32_t>("samples.sizes", texts_.size())),
      rows_(file.array<int32_t>("samples.rows", texts_.size() * capacity_)),
      values_(file.array<uint8_t>("samples.values", rows_.size())) {
  if (texts_.size() > labels) file.refuse("it has samples of more labels than it has");
  for (int64_t label = 0; label < texts_.size(); ++label) {
    constexpr int64_t kMaxCount = int64_t{1} << 48;
    if (sizes_[label] < 0 || sizes_[label] > std::min(capacity_, entries_[label]) ||
        texts_[label] < (sizes_[label] > 0 ? 1 : 0) ||
        std::max(texts_[label], entries_[label]) > kMaxCount) {
      file.refuse("the tensors \"samples.*\" do not fit together");
    }
  }
}

void LabelSamples::save(io::Archive& archive) const {
  set_integer(archive, "samples.capacity", capacity_);
  archive.tensors.set("samples.texts", texts_.snapshot());
  archive.tensors.set("samples.entries", entries_.snapshot());
  archive.tensors.set("samples.sizes", sizes_.snapshot());
  archive.tensors.set("samples.rows", rows_.snapshot());
  archive.tensors.set("samples.values", values_.snapshot());
}

Rehearsal LabelSamples::rehearsal(const LabelSets& lesson, int64_t rows, uint64_t key) const {
  Vector<double> taught(static_cast<size_t>(labels()));
  for (int64_t text = 0; text < lesson.count(); ++text) {
    for (const int32_t label : lesson[text]) {
      if (label < labels()) ++taught[label];
    }
  }
  double past = 0;
  for (const int64_t texts : texts_) past += static_cast<double>(texts);
  const double wanted = std::min({past, kRehearsedPerText * lesson.count(), kMaxRehearsed});
  Rehearsal made;
  double due = uniform(key, 0);
  for (int32_t label = 0; label < labels(); ++label) {
    if (sizes_[label] == 0) continue;
    due += std::max(0.0, wanted * texts_[label] / past - taught[label]);
    const auto count = static_cast<int64_t>(due);
    due -= static_cast<double>(count);
    for (int64_t i = 0; i < count; ++i)
      make_up(label, rows, stw_random_bits(key, made.bounds.size()), made);
  }
  return made;
}

void LabelSamples::make_up(int32_t label, int64_t rows, uint64_t key, Rehearsal& out) const {
  const double length = static_cast<double>(entries_[label]) / texts_[label];
  const auto count = static_cast<int64_t>(std::ceil(std::min(length, kMaxEntries)));
  const auto scale = static_cast<float>(std::sqrt(length / count));
  const auto first = std::ssize(out.entries);
  for (int64_t draw = 0; draw < count; ++draw) {
    const int64_t place = label * capacity_ + below(sizes_[label], uniform(key, draw));
    const Entry drawn = {rows_[place], scale * value_of(values_[place])};
    if (drawn.row < 0 || drawn.row >= rows) fail_damaged();
    auto same = out.entries.begin() + first;
    while (same != out.entries.end() && same->row != drawn.row) ++same;
    if (same == out.entries.end()) {
      out.entries.push_back(drawn);
    } else {
      same->value += drawn.value;
    }
  }
  out.bounds.push_back(out.entries.size());
  out.labels.push_back(label);
}

// A power of two, so that it seldom changes.
int64_t LabelSamples::capacity_for(Room room) const {
  uint64_t entries = room.entries;
  for (const int64_t count : entries_) entries += count;
  const uint64_t mean = std::min<uint64_t>(entries / room.labels, kMaxCapacity);
  const uint64_t allowed = std::bit_floor<uint64_t>(kMaxSampled / room.labels);
  return std::max<int64_t>(std::min(std::bit_ceil(mean), allowed), kMinCapacity);
}

LabelSamples LabelSamples::with_capacity(int64_t capacity) const {
  LabelSamples other = *this;
  other.capacity_ = capacity;
  other.sizes_.reserve();
  other.rows_ = Array<int32_t>(labels() * capacity);
  other.values_ = Array<uint8_t>(labels() * capacity);
  for (int64_t label = 0; label < labels(); ++label) {
    const int64_t size = std::min<int64_t>(sizes_[label], capacity);
    other.sizes_.writable()[label] = static_cast<int32_t>(size);
    std::copy_n(rows_.data() + label * capacity_, size, other.rows_.writable() + label * capacity);
    std::copy_n(values_.data() + label * capacity_, size,
                other.values_.writable() + label * capacity);
  }
  return other;
}

bool LabelSamples::has_room(Room room) const {
  const int64_t more = room.labels - labels();
  return capacity_for(room) == capacity_ && texts_.has_room(more) && entries_.has_room(more) &&
         sizes_.has_room(more) && rows_.has_room(more * capacity_) &&
         values_.has_room(more * capacity_);
}

void LabelSamples::reserve(Room room) {
  if (capacity_for(room) != capacity_) *this = with_capacity(capacity_for(room));
  const int64_t more = room.labels - labels();
  texts_.reserve(more);
  entries_.reserve(more);
  sizes_.reserve(more);
  rows_.reserve(more * capacity_);
  values_.reserve(more * capacity_);
}

void LabelSamples::resize(int64_t labels) noexcept {
  texts_.resize(labels);
  entries_.resize(labels);
  sizes_.resize(labels);
  rows_.resize(labels * capacity_);
  values_.resize(labels * capacity_);
}

// Reservoir sampling. Until a sample is full, each entry is swapped into a random place.
void LabelSamples::add(const Example& example, std::span<const int64_t> rows,
                       uint64_t secret) noexcept {
  for (const int32_t label : example.labels) {
    const uint64_t key = stw_random_bits(~secret, label);
    ++texts_.writable()[label];
    int64_t& seen = entries_.writable()[label];
    int32_t& size = sizes_.writable()[label];
    int32_t* const kept_rows = rows_.writable() + label * capacity_;
    uint8_t* const kept_values = values_.writable() + label * capacity_;
    for (const auto [row, value] : example.entries) {
      const bool is_full = size == capacity_;
      ++seen;
      const int64_t place = below(is_full ? seen : size + 1, uniform(key, seen));
      if (place >= capacity_) continue;
      if (!is_full) {
        kept_rows[size] = kept_rows[place];
        kept_values[size++] = kept_values[place];
      }
      kept_rows[place] = static_cast<int32_t>(rows[row]);
      kept_values[place] = code_of(value);
    }
  }
}

}  // namespace stw::models::classifier
