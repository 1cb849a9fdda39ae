// The labelled texts of a fit, in bounded memory.
//
// Each time that they fill a window, they are dealt at random into slices and written to a
// temporary file as a run. A window is read back from the same slices of every run, so it is a fair
// sample of all the texts, however they were sorted.
#pragma once

#include "io/scratch_file.hpp"
#include "models/classifier/label_sets.hpp"
#include "text/texts.hpp"

namespace stw::models::classifier {

class Corpus {
 public:
  explicit Corpus(uint64_t key) : key_(key) {}

  // All of them, or on failure none.
  void add(const text::Texts& texts, const LabelSets& labels);
  int64_t count() const { return count_; }

  // Ends the adding, and gives the number of windows.
  int64_t close();

  struct Window {
    Vector<int32_t> records;
    Vector<std::string_view> texts;
    Vector<LabelSet> labels;
  };
  // Each may be taken once.
  Window take_window(int64_t window);

 private:
  // A record is a text's number of bytes and of labels, the labels, and the bytes, in whole words.
  struct Records {
    Vector<int32_t> words;
    int64_t count = 0;
  };
  using Run = Vector<int64_t>;  // where each slice starts in the file, and where the last ends

  void spill(const Records& records);

  uint64_t key_;
  int64_t count_ = 0;
  Records unspilled_;
  std::vector<Run> runs_;
  std::unique_ptr<io::ScratchFile> file_;
};

}  // namespace stw::models::classifier
