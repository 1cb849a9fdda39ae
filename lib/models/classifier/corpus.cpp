#include "models/classifier/corpus.hpp"

#include <cstring>
#include <numeric>

#include "contract/random.h"

namespace stw::models::classifier {
namespace {

// Training takes some 20 times a window's bytes. A text counts for more than its own, since it has
// duals too.
constexpr int64_t kWindowBytes = 32 << 20;
constexpr int64_t kBytesPerText = 16;
// Windows keep their size up to this many.
constexpr int64_t kSlices = 4096;

constexpr size_t kWordBytes = sizeof(int32_t), kHeadWords = 2;

size_t record_words(size_t bytes, size_t labels) {
  return kHeadWords + labels + (bytes + kWordBytes - 1) / kWordBytes;
}

// Calls `use` with each record's words.
template <class Use>
void for_each_record(std::span<const int32_t> words, const Use& use) {
  while (!words.empty()) {
    const size_t size = record_words(words[0], words[1]);
    use(words.first(size));
    words = words.subspan(size);
  }
}

void append_record(std::string_view text, LabelSet labels, Vector<int32_t>& words) {
  const size_t start = words.size();
  words.resize(start + record_words(text.size(), labels.size()));
  int32_t* const record = &words[start];
  record[0] = static_cast<int32_t>(text.size());
  record[1] = static_cast<int32_t>(labels.size());
  text.copy(reinterpret_cast<char*>(std::copy(labels.begin(), labels.end(), record + kHeadWords)),
            text.size());
}

}  // namespace

void Corpus::add(const text::Texts& texts, const LabelSets& labels) {
  const size_t old_words = unspilled_.words.size(), old_runs = runs_.size();
  const int64_t old_count = unspilled_.count;
  // The records from before this call stay as they are until it has succeeded.
  Records later;
  Records* open = &unspilled_;
  try {
    for (int64_t text = 0; text < texts.count(); ++text) {
      if (std::ssize(open->words) * int64_t{kWordBytes} + open->count * kBytesPerText >=
          kWindowBytes) {
        spill(*open);
        open = &later;
        later.words.clear();
        later.count = 0;
      }
      append_record(texts[text], labels[text], open->words);
      ++open->count;
    }
  } catch (...) {
    unspilled_.words.resize(old_words);
    unspilled_.count = old_count;
    runs_.resize(old_runs);
    throw;
  }
  if (open == &later) unspilled_ = std::move(later);
  count_ += texts.count();
}

// A counting sort by slice.
void Corpus::spill(const Records& records) {
  const uint64_t key = stw_random_bits(key_, runs_.size());
  Run run(kSlices + 1);
  uint64_t number = 0;
  const auto next_slice = [&] { return stw_random_bits(key, number++) % kSlices; };
  for_each_record(records.words, [&](auto record) { run[next_slice()] += std::ssize(record); });
  std::partial_sum(run.begin(), run.end(), run.begin());
  Vector<int32_t> dealt(records.words.size());
  number = 0;
  for_each_record(records.words, [&](auto record) {
    std::copy(record.begin(), record.end(), &dealt[run[next_slice()] -= std::ssize(record)]);
  });
  const int64_t start = runs_.empty() ? 0 : runs_.back().back();
  for (int64_t& place : run) place = start + place * int64_t{kWordBytes};
  if (!file_) file_ = std::make_unique<io::ScratchFile>();
  file_->write(start, run.back() - start, dealt.data());
  runs_.push_back(std::move(run));
}

int64_t Corpus::close() {
  if (runs_.empty()) return 1;
  if (unspilled_.count > 0) spill(unspilled_);
  unspilled_ = {};
  return std::min<int64_t>(std::ssize(runs_), kSlices);
}

Corpus::Window Corpus::take_window(int64_t window) {
  Window taken;
  taken.records = std::move(unspilled_.words);
  const int64_t windows = std::min<int64_t>(std::ssize(runs_), kSlices);
  for (const Run& run : runs_) {
    const int64_t start = run[window * kSlices / windows];
    const int64_t bytes = run[(window + 1) * kSlices / windows] - start;
    const size_t size = taken.records.size();
    taken.records.resize(size + static_cast<size_t>(bytes) / kWordBytes);
    file_->read(start, bytes, taken.records.data() + size);
  }
  for_each_record(taken.records, [&](std::span<const int32_t> record) {
    const LabelSet labels = record.subspan(kHeadWords, record[1]);
    taken.labels.push_back(labels);
    taken.texts.emplace_back(reinterpret_cast<const char*>(labels.data() + labels.size()),
                             record[0]);
  });
  return taken;
}

}  // namespace stw::models::classifier
