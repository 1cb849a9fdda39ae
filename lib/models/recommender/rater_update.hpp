// What new ratings change in a rater. A user is solved anew from the whole history. An item takes
// one step from where it is, which is the shorter the more ratings it had.
#pragma once

#include "models/recommender/rater.hpp"
#include "models/recommender/row_changes.hpp"

namespace stw::models::recommender {

class RaterUpdate {
 public:
  // The counts have the new ones too.
  RaterUpdate(const Rater& rater, int64_t users, int64_t items);

  // `after` starts with the items of `before`.
  void add_history(int64_t user, const List& before, const List& after);

  // As a RankerUpdate's.
  void prepare();
  void reserve(Rater& rater) const;
  void apply(Rater& rater) const noexcept;

 private:
  size_t item_place(int64_t item);
  float mass_before(int64_t item) const;
  // Of one row: `ids` are rows of `table`, and `ratings` are targets.
  void solve(stw_side side, const Draft& events, const float* table, const float* penalty,
             float* vector) const;

  const Rater& rater_;
  std::array<int64_t, 2> counts_;
  std::array<RowChanges, 2> vectors_;
  std::array<Vector<float>, 2> masses_;  // of the rows of `vectors_`
  Vector<Draft> news_;  // for each changed item: its users' places, and their errors
};

}  // namespace stw::models::recommender
