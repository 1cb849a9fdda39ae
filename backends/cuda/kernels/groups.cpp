#include "cuda/kernels/groups.hpp"

namespace stw::cuda {
namespace {

// Resolves each member's address, scale and claim once, so that the loop over runs need not branch
// on which term a member came from.
void list_members(Stream& stream, const Groups& groups, const Term& term, int64_t start,
                  int64_t width, void* scales) {
  const stw_dtype scale_type = compute_type(term.values.dtype);
  const Faults faults = stream.faults();
  for_each(stream, term.indices.count, [=] __device__(int64_t position) {
    const int64_t member = start + position;
    const int64_t key = term.checked_key(faults, position);
    groups.pairs.keys.set(member, key < 0 ? groups.rows : static_cast<uint64_t>(key));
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

}  // namespace

Groups Groups::sort(Stream& stream, std::span<const Term> terms, int64_t rows, int64_t width) {
  const Term& first = terms.front();
  const bool several = terms.size() > 1;
  int64_t count = 0;
  bool scaled = false;
  bool claimed = false;
  for (const Term& term : terms) {
    count += term.indices.count;
    scaled |= term.scales != nullptr;
    claimed |= term.winners != nullptr;
  }
  const auto key_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(rows)));
  const bool addressed = several || first.sources || first.list.value() != count;
  void* scales = scaled && several ? stream.scratch<double>(count) : nullptr;
  Groups groups = {.table = first.values,
                   .pairs = Pairs::allocate(stream, count, key_bits),
                   .rows = static_cast<uint64_t>(rows),
                   .addresses = addressed ? stream.scratch<const char*>(count) : nullptr,
                   .scales = several ? scales : first.scales,
                   .claims = claimed ? stream.scratch<Claim>(count) : nullptr};
  int64_t start = 0;
  for (const Term& term : terms) {
    list_members(stream, groups, term, start, width, scales);
    start += term.indices.count;
  }
  groups.pairs.sort(stream, key_bits);
  return groups;
}

}  // namespace stw::cuda
