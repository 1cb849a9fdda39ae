// What `predict` and `embed` share: a row of output for each row of input, made a batch at a time.
#pragma once

#include <functional>

#include "jobs/job.hpp"
#include "jobs/strings.hpp"
#include "tables/output.hpp"

namespace command {

// The columns that --keep copies from the input to the start of the output.
class KeptColumns {
 public:
  explicit KeptColumns(const Job& job) : names_(job.kept) {}

  Roles after(Roles roles) const;
  // One that has the name of one of `own` gets another.
  Names before(const Names& own) const;

  // Keeps this row's cells, until `write` has written them.
  void read(const Input& input);
  void write(Output& output);

 private:
  Names names_, cells_;
  size_t written_ = 0;
};

// The texts of the job's file, or else its queries. An empty row is an empty text, so that the
// answers can be pasted beside the rows.
class TextSource {
 public:
  TextSource(const Job& job, KeptColumns& kept);

  // The next batch, which is empty at the end.
  Names read();
  double share_read() const { return input_ ? input_->rows().stream().share_read() : 0; }

 private:
  KeptColumns& kept_;
  Names queries_;
  std::optional<Input> input_;
};

}  // namespace command
