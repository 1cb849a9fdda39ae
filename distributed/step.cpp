#include "step.hpp"

#include <algorithm>
#include <bit>

#include "contract/services.h"
#include "operands.hpp"
#include "route.hpp"

namespace stw::mpi {
namespace {

// Each rank reports its gradient's number of rows, or one of these.
constexpr int64_t kNone = -1;
constexpr int64_t kDense = -2;

// A parameter with this rank's gradient.
struct Share {
  Tensor parameter;
  const Table* table;   // null unless the parameter is a shard
  Tensor rows, values;  // as `stw_module_merged_grad` gives them
  Counts counts;        // what each rank reported

  const Tensor& recorded_on() const { return table ? table->stand_in : parameter; }
  int64_t count() const { return rows ? rows.size() : values ? kDense : kNone; }
  bool is_dense() const { return std::ranges::count(counts, kDense) > 0; }
  bool is_idle() const { return std::ranges::count(counts, kNone) == std::ssize(counts); }
};

class Step {
 public:
  Step(Call& call, stw_optimizer* optimizer, stw_reduce reduce)
      : call_(call), context_(call.context), optimizer_(optimizer), reduce_(reduce) {}

  void run() {
    std::vector<int64_t> own;
    call_.together([&] {
      read_gradients();
      for (const Share& share : shares_) own.push_back(share.count());
    });
    const std::vector<int64_t> all = call_.gather(own);
    for (size_t i = 0; i < all.size(); ++i) shares_[i % own.size()].counts.push_back(all[i]);
    std::erase_if(shares_, std::mem_fn(&Share::is_idle));

    for (const stw_dtype dtype : {STW_F32, STW_F64}) sum_dense(dtype);
    for (Share& share : shares_) {
      if (!share.is_dense()) share.table ? send_to_owners(share) : send_to_all(share);
    }
    call_.together([&] {
      for (const Share& share : shares_) make_pending(share);
      // Only the owner of a row can see that its summed gradient is bad, so all check before any
      // steps.
      context_.check(stw_module_check_step(context_.get(), optimizer_));
    });
    // Only running out of memory can fail the step now, and the ranks that succeeded cannot undo
    // theirs.
    call_.job.diverged = true;
    call_.together([&] { context_.check(stw_optimizer_step(context_.get(), optimizer_)); });
    call_.job.diverged = false;
  }

 private:
  void read_gradients() {
    if (reduce_ != STW_REDUCE_SUM && reduce_ != STW_REDUCE_MEAN)
      fail(STW_ERROR_ARGUMENT, "reduce", "reduce is ", reduce_, ", not a sum or a mean");
    const int64_t groups = stw_optimizer_group_count(optimizer_);
    if (groups == 0) fail(STW_ERROR_ARGUMENT, "optimizer", "optimizer is null, or no optimizer");
    call_.expect(reduce_);
    for (int64_t group = 0; group < groups; ++group) {
      call_.expect(std::bit_cast<int64_t>(stw_optimizer_learning_rate(optimizer_, group)));
      for (int64_t i = 0; stw_tensor* parameter = stw_module_parameter(optimizer_, group, i); ++i) {
        read_gradient(shares_.emplace_back(Share{held(parameter), call_.job.table_of(parameter)}));
      }
    }
  }

  void read_gradient(Share& share) {
    if (share.table && stw_module_clip_norm(optimizer_) > 0) {
      fail(STW_ERROR_ARGUMENT, "optimizer",
           "no rank knows the norm of a sharded table's gradient: use clip_value, or an optimizer "
           "of its own for the table");
    }
    call_.expect(share.table ? share.table - call_.job.tables.data() : -1);
    call_.expect_layout(share.recorded_on());
    stw_tensor *rows = nullptr, *values = nullptr;
    context_.check(
        stw_module_merged_grad(context_.get(), share.recorded_on().get(), &rows, &values));
    share.rows = Tensor::adopt(rows);
    share.values = Tensor::adopt(values);
    // Only a table without elements has a dense gradient on its stand-in.
    if (share.table && !share.rows) share.values = {};
  }

  // All gradients of one type travel in one buffer.
  void sum_dense(stw_dtype dtype) {
    std::vector<Share*> members;
    for (Share& share : shares_) {
      if (share.is_dense() && sum_type(share.parameter.dtype()) == dtype) members.push_back(&share);
    }
    if (members.empty()) return;
    std::vector<int64_t> sizes;
    const auto pack = [&] {
      std::vector<Tensor> parts;
      for (const Share* share : members) {
        const Tensor& parameter = share->parameter;
        const Tensor whole =
            share->rows ? strewn::pending_grad(context_, parameter) : share->values;
        sizes.push_back(parameter.size());
        parts.push_back(
            whole ? strewn::reshape(context_, strewn::cast(context_, whole, dtype), {sizes.back()})
                  : strewn::full(context_, dtype, {sizes.back()}, 0));
      }
      return strewn::concat(context_, parts, 0);
    };
    const Tensor sums = call_.all_reduce(pack, MPI_SUM);
    call_.together([&] {
      const std::vector<Tensor> parts = strewn::split(context_, sums, 0, sizes);
      for (size_t i = 0; i < members.size(); ++i) {
        members[i]->rows = {};
        members[i]->values = strewn::reshape(context_, parts[i], members[i]->parameter.shape());
      }
    });
  }

  void give_empty_list(Share& share) const {
    if (share.rows) return;
    share.rows = strewn::full(context_, STW_I64, {0}, 0);
    share.values = strewn::slice(context_, share.parameter, 0, 0, 0, 1);
  }

  void send_to_all(Share& share) {
    std::ranges::replace(share.counts, kNone, 0);
    const auto own_rows = [&] {
      give_empty_list(share);
      return as_indices(context_, strewn::read<int64_t>(context_, share.rows));
    };
    share.rows = call_.gather_rows(own_rows, share.counts);
    share.values = call_.gather_rows([&] { return share.values; }, share.counts);
  }

  void send_to_owners(Share& share) {
    const Route route(call_, [&] {
      give_empty_list(share);
      return strewn::read<int64_t>(context_, share.rows);
    });
    share.values = route.deliver(share.values);
    share.rows = route.named();
  }

  // Makes the combined gradient the parameter's pending one. The optimizer sums a row's gradients
  // in rank order. An owner that got no rows still gets an empty gradient, so that all shards count
  // the step.
  void make_pending(const Share& share) const {
    const Tensor& parameter = share.parameter;
    const Tensor mean =
        divided(context_, share.values, reduce_ == STW_REDUCE_MEAN ? call_.job.rank_count : 1);
    const Tensor values =
        mean.dtype() == parameter.dtype() ? mean : strewn::cast(context_, mean, parameter.dtype());
    strewn::clear_grad(context_, share.recorded_on());
    const Recording recording(context_);
    strewn::backward(context_,
                     share.rows ? strewn::take(context_, parameter, share.rows, 0) : parameter,
                     values);
  }

  Call& call_;
  const Context& context_;
  stw_optimizer* optimizer_;
  stw_reduce reduce_;
  std::vector<Share> shares_;
};

}  // namespace

void step(Call& call, stw_optimizer* optimizer, stw_reduce reduce) {
  const strewn::NoGrad no_grad(call.context);
  Step(call, optimizer, reduce).run();
}

}  // namespace stw::mpi
