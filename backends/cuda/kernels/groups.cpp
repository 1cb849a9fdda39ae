#include "cuda/kernels/groups.hpp"

namespace stw::cuda {
namespace {

constexpr int64_t kLongestShortRun = 32;

// One table's part of the sort.
struct Keys {
  // The member's row, or `rows` if it is dropped.
  __device__ uint64_t operator[](int64_t member) const { return pairs.keys[member] - first_key; }

  // The run that starts at this member, if one does.
  __device__ Run run_from(int64_t first) const {
    const uint64_t key = (*this)[first];
    if (key == rows || (first > 0 && (*this)[first - 1] == key)) return {-1};
    // Find the run's end by exponential search.
    const auto inside = [&](int64_t member) {
      return member < pairs.count && (*this)[member] == key;
    };
    int64_t member = first;
    int64_t step = 1;
    for (; inside(member + step); step *= 2) member += step;
    while ((step /= 2) > 0) member += inside(member + step) ? step : 0;
    return {static_cast<int64_t>(key), first, member + 1};
  }

  Pairs pairs;
  uint64_t rows, first_key;
};

// Resolves each member's address, scale and claim once, so that the loop over runs need not branch
// on which term a member came from. It also starts the counts of runs and of chunks.
void list_members(Batch& batch, const Groups& groups, const Keys& keys, const Term& term,
                  int64_t start, int64_t width, void* scales) {
  const stw_dtype scale_type = compute_type(term.values.dtype);
  const Faults faults = batch.faults(term.indices.count);
  const char** addresses = groups.members.addresses;
  Claim* claims = groups.members.claims;
  Count* counts = groups.runs.length.count;
  for_each(batch, term.indices.count, [=] __device__(int64_t position) {
    if (position == 0) counts[0] = counts[1] = 0;
    const int64_t member = start + position;
    const int64_t key = term.checked_key(faults, position);
    const int64_t source = term.sources ? term.sources[position] : position;
    keys.pairs.keys.set(member,
                        keys.first_key + (key < 0 ? keys.rows : static_cast<uint64_t>(key)));
    keys.pairs.positions.set(member, static_cast<uint64_t>(addresses ? member : source));
    if (key < 0) return;
    if (addresses) addresses[member] = term.address(position);
    if (scales) {
      store_element(scales, scale_type, member,
                    term.scales ? load_element<double>(term.scales, scale_type, position) : 1);
    }
    if (claims) claims[member] = {term.winners ? term.winners + source * width : nullptr, position};
  });
}

int64_t count_members(const TableTerms& table) {
  int64_t count = 0;
  for (const Term& term : table.terms) count += term.indices.count;
  return count;
}

// Otherwise the sort carries each member's source row, which saves the walk a load.
bool needs_addresses(const TableTerms& table) {
  const Term& term = table.terms.front();
  if (table.terms.size() > 1 || term.list.value() != term.indices.count) return true;
  return term.sources && (term.scales || term.winners || term.value_rows >= kNoRow);
}

Groups list_table(Batch& batch, const TableTerms& table, const Keys& keys) {
  const Term& first = table.terms.front();
  const int64_t count = keys.pairs.count;
  const int64_t most_runs = std::min(count, table.rows);
  const bool several = table.terms.size() > 1;
  const bool scaled = std::ranges::any_of(table.terms, &Term::scales);
  const bool claimed = std::ranges::any_of(table.terms, &Term::winners);
  void* scales = scaled && several ? batch.scratch<double>(count) : nullptr;
  Count* counts = batch.scratch<Count>(2);
  const Groups groups = {
      .members = {.table = first.values,
                  .addresses = needs_addresses(table) ? batch.scratch<const char*>(count) : nullptr,
                  .scales = several ? scales : first.scales,
                  .claims = claimed ? batch.scratch<Claim>(count) : nullptr},
      .member_count = count,
      .runs = {{counts, most_runs}, batch.scratch<Run>(most_runs)},
      .chunks = Chunks(batch, count, count, kLongestShortRun, counts + 1)};
  int64_t start = 0;
  for (const Term& term : table.terms) {
    list_members(batch, groups, keys, term, start, table.width, scales);
    start += term.indices.count;
  }
  return groups;
}

// A block takes places in the list for all the runs that it finds at once, and lists the chunks of
// the long ones together.
void list_runs(Batch& batch, const Keys& keys, const RunList& list, const Chunks& chunks) {
  launch(batch, keys.pairs.count, [=] __device__(int64_t thread, int64_t threads) {
    __shared__ unsigned found, found_long;
    __shared__ Count start;
    __shared__ Run long_runs[kBlock / kLongestShortRun];
    for (int64_t member = thread; member - threadIdx.x < keys.pairs.count; member += threads) {
      if (threadIdx.x == 0) found = found_long = 0;
      Run run = member < keys.pairs.count ? keys.run_from(member) : Run{-1};
      __syncthreads();
      const unsigned place = run.row >= 0 ? atomicAdd(&found, 1U) : 0;
      if (chunks.is_long(run)) {
        run.first_chunk = chunks.reserve(run);
        long_runs[atomicAdd(&found_long, 1U)] = run;
      }
      __syncthreads();
      if (threadIdx.x == 0 && found > 0) start = atomicAdd(list.length.count, Count{found});
      for (unsigned i = 0; i < found_long; ++i) chunks.fill(long_runs[i], threadIdx.x, blockDim.x);
      __syncthreads();
      if (run.row >= 0) write(list.runs + start + place, run);
    }
  });
}

}  // namespace

std::vector<Groups> Groups::sort(Stream& stream, std::span<const TableTerms> tables) {
  if (tables.empty()) return {};
  int64_t count = 0;
  uint64_t key_count = 0;  // one more than its rows for each table, to take its dropped members
  for (const TableTerms& table : tables) {
    count += count_members(table);
    key_count += static_cast<uint64_t>(table.rows) + 1;
  }
  const auto key_bits = static_cast<int>(std::bit_width(key_count - 1));
  Pairs pairs = Pairs::allocate(stream, count, key_bits);
  const auto with_keys = [&](const auto& chain) {
    int64_t start = 0;
    uint64_t first_key = 0;
    Batch(stream, tables, [&](Batch& batch, const TableTerms& table) {
      const Keys keys = {pairs.part(start, count_members(table)), static_cast<uint64_t>(table.rows),
                         first_key};
      chain(batch, table, keys);
      start += keys.pairs.count;
      first_key += keys.rows + 1;
    }).run();
  };

  std::vector<Groups> all;
  with_keys([&](Batch& batch, const TableTerms& table, const Keys& keys) {
    all.push_back(list_table(batch, table, keys));
  });
  pairs.sort(stream, key_bits);
  with_keys([&](Batch& batch, const TableTerms& table, const Keys& keys) {
    Groups& groups = all[static_cast<size_t>(&table - tables.data())];
    groups.members.positions = keys.pairs.positions;
    list_runs(batch, keys, groups.runs, groups.chunks);
  });
  return all;
}

}  // namespace stw::cuda
