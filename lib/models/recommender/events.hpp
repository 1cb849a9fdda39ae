// Rows of events as the C API is given them, checked.
#pragma once

#include <strewn/recommender.h>

#include "models/common/ids.hpp"
#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

// The items, and the numbers that go with them.
class Feedback {
 public:
  // `ratings` and `weights` are f32 vectors on the host, or null.
  Feedback(Ids items, Tensor ratings, Tensor weights);

  const Ids& items() const { return items_; }
  int64_t count() const { return items_.count(); }
  const float* ratings() const { return ratings_.data<float>(); }
  float weight(int64_t row) const { return weights_ ? weights_.data<float>()[row] : 1; }

  // Refuses ratings for a model of implicit feedback, and the reverse.
  void require_ratings(bool wanted) const;
  void append_numbers(Entries& entries) const;

 private:
  Ids items_;
  Tensor ratings_, weights_;
};

struct Events : Feedback {
  Events(Ids users, Feedback feedback);

  Ids users;
};

// Pairs of a user or an item, and a feature of it.
struct Features {
  Features(stw_side side, Ids ids, const Ids& names);

  stw_side side;
  Ids ids, names;  // the names as strings
};

// Places among a model's rows are kept in 32 bits.
void require_room(const Entries& entries, int64_t more);
void require_side(stw_side side);

}  // namespace stw::models::recommender
