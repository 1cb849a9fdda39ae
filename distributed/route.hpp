// The way between one rank's rows of a table and their owners.
#pragma once

#include "call.hpp"

namespace stw::mpi {

class Route {
 public:
  // Tells each owner which of its rows this rank means. `find_rows` runs inside `together`, and
  // gives rows of the whole table, from 0.
  Route(Call& call, const std::function<std::vector<int64_t>()>& find_rows);

  // The rows of this rank's shard that the ranks named, each rank's in turn.
  const Tensor& named() const { return named_; }
  // For each row that `fetch` gives, its place among those of `find_rows`.
  const Tensor& order() const { return order_; }

  Tensor fetch(const Tensor& shard) const;
  // `values` has a row for each of `find_rows`, and the result one for each that is `named`.
  Tensor deliver(const Tensor& values) const;

 private:
  Call& call_;
  Counts own_, others_;
  Tensor order_, named_;
};

}  // namespace stw::mpi
