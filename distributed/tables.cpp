#include "tables.hpp"

#include <algorithm>
#include <numeric>

#include "contract/draws.hpp"
#include "contract/shards.hpp"
#include "operands.hpp"
#include "route.hpp"

namespace stw::mpi {
namespace {

template <class T>
void draw_rows(const stw_random_args& draw, const stw_mpi_job& job, const Tensor& shard) {
  const int64_t rows = shard.shape()[0], width = shard.shape()[1];
  T* out = static_cast<T*>(const_cast<void*>(shard.data()));
  for (int64_t row = 0; width > 0 && row < rows; ++row) {
    const int64_t first = (row * job.rank_count + job.rank) * width;
    for (int64_t i = first; i < first + width; ++i) {
      *out++ = cast<T>(draw.distribution == STW_NORMAL ? draw_normal(draw, i)
                                                       : draw_uniform<T>(draw, i));
    }
  }
}

// The distinct ids, sorted. For bad ones it calls `embedding` on the stand-in, to get its usual
// error.
strewn::UniqueResult distinct_ids(const Context& context, const Table& table,
                                  const Tensor& indices) {
  const stw_dtype dtype = indices.dtype();
  if (dtype != STW_I32 && dtype != STW_U32 && dtype != STW_I64)
    strewn::embedding(context, table.stand_in, indices);
  strewn::UniqueResult distinct = strewn::unique(context, indices);
  const std::vector<int64_t> ids = strewn::read<int64_t>(context, distinct.values);
  const int64_t base = context.index_base();
  if (!ids.empty() && (ids.front() < base || ids.back() - base >= table.stand_in.shape()[0])) {
    strewn::embedding(context, table.stand_in, indices);
  }
  return distinct;
}

}  // namespace

Tensor random_shard(Call& call, stw_random_args draw, int64_t rows, int64_t width) {
  const Context& context = call.context;
  const int64_t seed = context.seed();
  Tensor shard;
  int64_t next_seed = 0;
  call.together([&] {
    if (rows < 0) fail(STW_ERROR_SHAPE, "rows", "rows is ", rows, ", and must not be negative");
    for (const int64_t value : {seed, draw.dtype, rows, width}) call.expect(value);
    // An empty draw checks the arguments, and gives the next seed.
    const auto operation =
        draw.distribution == STW_NORMAL ? strewn::random_normal : strewn::random_uniform;
    operation(context, draw.dtype, {0, width}, draw.first, draw.second);
    next_seed = context.seed();
    context.set_seed(seed);
    shard = strewn::full(context, draw.dtype,
                         {shards::rows_of(call.job.rank, call.job.rank_count, rows), width}, 0);
    draw.key = stw_random_key(seed);
    with_floating_type(draw.dtype, [&]<class T>(T) { draw_rows<T>(draw, call.job, shard); });
  });
  context.set_seed(next_seed);
  return shard;
}

void add_shard(Call& call, const stw_tensor* shard) {
  const Context& context = call.context;
  Table table;
  call.together([&] {
    table.shard = required(shard, "shard");
    if (!is_floating(table.shard.dtype()))
      fail(STW_ERROR_DTYPE, "shard", "shard is ", stw_dtype_name(table.shard.dtype()),
           ", not floating-point");
    if (table.shard.ndim() != 2)
      fail(STW_ERROR_SHAPE, "shard", "shard has ", table.shard.ndim(), " axes, not 2");
    if (call.job.table_of(shard)) fail(STW_ERROR_ARGUMENT, "shard", "shard has been added already");
    call.expect_layout(table.shard, 1);
  });
  const strewn::Shape shape = table.shard.shape();
  const Counts counts = call.gather({shape.data(), 1});
  call.together([&] {
    const int64_t rows = std::reduce(counts.begin(), counts.end());
    if (const int64_t due = shards::rows_of(call.job.rank, call.job.rank_count, rows);
        shape[0] != due) {
      fail(STW_ERROR_SHAPE, "shard", "shard has ", shape[0], " of the table's ", rows,
           " rows, and must have ", due);
    }
    // Adding -0 changes no number, not even the sign of a zero.
    const Tensor zeros = strewn::full(context, table.shard.dtype(), {shape[1]}, -0.0);
    table.stand_in = strewn::parameter(context, strewn::expand(context, zeros, {rows, shape[1]}));
    call.job.tables.reserve(call.job.tables.size() + 1);
  });
  call.job.tables.push_back(std::move(table));
}

Tensor look_up(Call& call, const stw_tensor* shard, const stw_tensor* indices,
               const std::function<int64_t()>& padding_index, const LocalLookup& local) {
  const Context& context = call.context;
  const Table* table = call.job.table_of(shard);
  strewn::UniqueResult distinct;
  Tensor recorded;
  int64_t local_padding = -1;
  const Route route(call, [&] {
    if (!table) fail(STW_ERROR_ARGUMENT, "shard", "shard has not been added to the job");
    call.expect(table - call.job.tables.data());
    distinct = distinct_ids(context, *table, required(indices, "indices"));
    const int64_t padding = padding_index();
    recorded = strewn::embedding(context, table->stand_in, distinct.values, {padding});
    if (!table->shard.requires_grad()) recorded = strewn::detach(context, recorded);

    std::vector<int64_t> rows = strewn::read<int64_t>(context, distinct.values);
    const int64_t base = context.index_base();
    if (const auto found = std::ranges::find(rows, padding); found != rows.end())
      local_padding = found - rows.begin() + base;
    for (int64_t& row : rows) row -= base;
    return rows;
  });
  const Tensor fetched = route.fetch(table->shard);
  Tensor out;
  call.together([&] {
    out = local(strewn::index_add(context, recorded, route.order(), fetched, 0), distinct.inverse,
                local_padding);
  });
  return out;
}

}  // namespace stw::mpi
