// The all-to-all routing between the rows that this rank uses and the ranks that own them.
#pragma once

#include "call.hpp"

namespace stw::mpi {

class Route {
 public:
  // Tells each owner which of its rows this rank wants. `find_rows` runs inside `together`, and
  // gives row numbers in the whole table, from 0.
  Route(Call& call, const std::function<std::vector<int64_t>()>& find_rows);

  // The rows of this rank's shard that the ranks asked for, in rank order.
  const Tensor& named() const { return named_; }
  // For each row that `fetch` gives, its position in the result of `find_rows`.
  const Tensor& order() const { return order_; }

  Tensor fetch(const Tensor& shard) const;
  // Sends one row of `values` for each row of `find_rows` to its owner. Returns one for each of
  // `named`.
  Tensor deliver(const Tensor& values) const;

 private:
  Call& call_;
  Counts own_, others_;
  Tensor order_, named_;
};

}  // namespace stw::mpi
