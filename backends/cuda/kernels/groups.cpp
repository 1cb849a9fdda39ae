#include "cuda/kernels/groups.hpp"

namespace stw::cuda {
namespace {

// Resolves each member's address, scale and claim once, so that the loop over runs need not branch
// on which term a member came from.
void list_members(Batch& batch, const Groups& groups, const Term& term, int64_t start,
                  int64_t width, void* scales) {
  const stw_dtype scale_type = compute_type(term.values.dtype);
  const Faults faults = batch.faults(term.indices.count);
  for_each(batch, term.indices.count, [=] __device__(int64_t position) {
    const int64_t member = start + position;
    const int64_t key = term.checked_key(faults, position);
    groups.pairs.keys.set(member,
                          groups.first_key + (key < 0 ? groups.rows : static_cast<uint64_t>(key)));
    groups.pairs.positions.set(member, static_cast<uint64_t>(member));
    if (key < 0) return;
    if (groups.addresses) groups.addresses[member] = term.address(position);
    if (scales) {
      store_element(scales, scale_type, member,
                    term.scales ? load_element<double>(term.scales, scale_type, position) : 1);
    }
    if (groups.claims) {
      const int64_t source = term.sources ? term.sources[position] : position;
      groups.claims[member] = {term.winners ? term.winners + source * width : nullptr, position};
    }
  });
}

int64_t count_members(const TableTerms& table) {
  int64_t count = 0;
  for (const Term& term : table.terms) count += term.indices.count;
  return count;
}

Groups list_table(Batch& batch, const TableTerms& table, const Pairs& pairs, uint64_t first_key) {
  const Term& first = table.terms.front();
  const bool several = table.terms.size() > 1;
  const bool scaled = std::ranges::any_of(table.terms, &Term::scales);
  const bool claimed = std::ranges::any_of(table.terms, &Term::winners);
  const bool addressed = several || first.sources || first.list.value() != pairs.count;
  void* scales = scaled && several ? batch.scratch<double>(pairs.count) : nullptr;
  const Groups groups = {.table = first.values,
                         .pairs = pairs,
                         .rows = static_cast<uint64_t>(table.rows),
                         .first_key = first_key,
                         .addresses = addressed ? batch.scratch<const char*>(pairs.count) : nullptr,
                         .scales = several ? scales : first.scales,
                         .claims = claimed ? batch.scratch<Claim>(pairs.count) : nullptr};
  int64_t start = 0;
  for (const Term& term : table.terms) {
    list_members(batch, groups, term, start, table.width, scales);
    start += term.indices.count;
  }
  return groups;
}

}  // namespace

std::vector<Groups> Groups::sort(Stream& stream, std::span<const TableTerms> tables) {
  if (tables.empty()) return {};
  int64_t count = 0;
  uint64_t keys = 0;  // one more than its rows for each table, to take its dropped members
  for (const TableTerms& table : tables) {
    count += count_members(table);
    keys += static_cast<uint64_t>(table.rows) + 1;
  }
  const auto key_bits = static_cast<int>(std::bit_width(keys - 1));
  Pairs pairs = Pairs::allocate(stream, count, key_bits);

  std::vector<Groups> all;
  int64_t start = 0;
  Batch(stream, tables, [&](Batch& batch, const TableTerms& table) {
    const uint64_t first_key = all.empty() ? 0 : all.back().first_key + all.back().rows + 1;
    all.push_back(list_table(batch, table, pairs.part(start, count_members(table)), first_key));
    start += all.back().pairs.count;
  }).run();
  pairs.sort(stream, key_bits);
  start = 0;
  for (Groups& groups : all) {
    groups.pairs = pairs.part(start, groups.pairs.count);
    start += groups.pairs.count;
  }
  return all;
}

}  // namespace stw::cuda
