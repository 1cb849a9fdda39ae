#include "route.hpp"

#include <numeric>

#include "operands.hpp"

namespace stw::mpi {

Route::Route(Call& call, const std::function<std::vector<int64_t>()>& find_rows)
    : call_(call), own_(call.job.rank_count) {
  const int64_t ranks = call.job.rank_count;
  std::vector<int64_t> in_shards;
  call.together([&] {
    const std::vector<int64_t> rows = find_rows();
    for (const int64_t row : rows) ++own_[row % ranks];
    Counts next(ranks);
    std::exclusive_scan(own_.begin(), own_.end(), next.begin(), int64_t{0});
    std::vector<int64_t> order(rows.size());
    in_shards.resize(rows.size());
    for (int64_t place = 0; place < std::ssize(rows); ++place) {
      const int64_t slot = next[rows[place] % ranks]++;
      order[slot] = place;
      in_shards[slot] = rows[place] / ranks;
    }
    order_ = as_indices(call.context, std::move(order));
    call.expect(call.context.index_base());
  });
  others_ = call.counts_from(own_);
  named_ =
      call.exchange([&] { return as_indices(call.context, std::move(in_shards)); }, own_, others_);
}

Tensor Route::fetch(const Tensor& shard) const {
  const strewn::NoGrad no_grad(call_.context);
  return call_.exchange([&] { return strewn::take(call_.context, shard, named_, 0); }, others_,
                        own_);
}

Tensor Route::deliver(const Tensor& values) const {
  return call_.exchange([&] { return strewn::take(call_.context, values, order_, 0); }, own_,
                        others_);
}

}  // namespace stw::mpi
