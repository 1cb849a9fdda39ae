// What new events and features change in a ranker. An item's vector is a sum over its events, so
// each new one adds its term.
#pragma once

#include "models/recommender/ranker.hpp"
#include "models/recommender/row_changes.hpp"

namespace stw::models::recommender {

class RankerUpdate {
 public:
  // `items` counts the new ones too.
  RankerUpdate(const Ranker& ranker, int64_t items);

  // `after` starts with the items of `before`.
  void add_history(const List& before, const List& after);
  void add_features(int64_t item, const List& before, const List& after);

  // `prepare` only reads the ranker, `reserve` may throw, and `apply` changes it.
  void prepare();
  void reserve(Ranker& ranker) const;
  void apply(Ranker& ranker) const noexcept;

 private:
  float popularity(int64_t item) const {
    return item < ranker_.items() ? ranker_.popularity[item] : 0;
  }
  size_t place_of(int64_t item);

  const Ranker& ranker_;
  int64_t items_;
  RowChanges sums_;
  Vector<float> popularity_;  // of the rows of `sums_`
  NeighbourUpdate gains_;
  Lists::Changes neighbours_;
};

}  // namespace stw::models::recommender
