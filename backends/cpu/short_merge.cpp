#include "cpu/short_merge.hpp"

#include <bit>
#include <cstring>

#include "cpu/indices.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/simd/rows.hpp"

#include "contract/hashing.hpp"

namespace stw::cpu {
namespace {

// The table that numbers their rows then takes at most 64 KB.
constexpr int64_t kMaxShortMembers = 4096;
// The sums of repeated rows, at most half of this, then stay in the second-level cache.
constexpr int64_t kMaxShortBytes = 512 << 10;
// At most 6% of rows then find their place in the table taken, which costs a mispredicted branch.
constexpr int64_t kPlacesPerMember = 8;

int bits_for_count(int64_t count) {
  return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(count - 1, 1)));
}

std::span<const stw_row_gradient> terms_of(const stw_update& update) {
  return {update.terms, static_cast<size_t>(update.term_count)};
}

}  // namespace

DistinctRows::DistinctRows(const stw_update& update, int64_t members)
    : table_bits_(
          bits_for_count(std::min(update.terms[0].indices.limit, kPlacesPerMember * members))),
      space_((members + 1) * 16 + (int64_t{2} << table_bits_)) {
  rows = reinterpret_cast<int64_t*>(space_.data());
  repeats = reinterpret_cast<simd::Repeat*>(rows + members + 1);
  first_members = reinterpret_cast<uint16_t*>(repeats + members + 1);
  table_ = first_members + members + 1;
  std::memset(table_, 0, size_t{2} << table_bits_);
  const bool hashed = (update.terms[0].indices.limit - 1) >> table_bits_ != 0;

  int64_t member = 0;
  for (const stw_row_gradient& term : terms_of(update)) {
    for_each_piece(0, members_with_source(term.sources, term.indices.count), kIndexBlock,
                   [&](int64_t first, int64_t size) {
                     int64_t buffer[kIndexBlock];
                     const auto [named, any_dropped] = resolve(term.indices, first, size, buffer);
                     const int64_t* sources = term.sources ? term.sources + first : named;
                     if (any_dropped || term.sources) {
                       hashed ? add<true, true>(named, size, sources, member + first)
                              : add<false, true>(named, size, sources, member + first);
                     } else {
                       hashed ? add<true, false>(named, size, sources, member + first)
                              : add<false, false>(named, size, sources, member + first);
                     }
                   });
    member += term.indices.count;
  }
  if (repeat_count < kMaxPlainRun) return;
  std::fill_n(table_, count, 0);
  for (const simd::Repeat repeat : std::span(repeats, repeat_count)) ++table_[repeat.row];
  has_long_run = *std::max_element(table_, table_ + count) >= kMaxPlainRun;
}

// Whether a row is new cannot be predicted, so both lists are written and only one advances.
template <bool kHashed, bool kDrops>
void DistinctRows::add(const int64_t* named, int64_t size, const int64_t* sources,
                       int64_t first_member) {
  const int shift = 64 - table_bits_;
  uint16_t *const table = table_, *const firsts = first_members;
  int64_t* const listed = rows;
  simd::Repeat* repeat = repeats + repeat_count;
  int64_t next = count;
  for (int64_t i = 0; i < size; ++i) {
    const int64_t row = named[i];
    if (kDrops && (row | sources[i]) < 0) continue;
    listed[next] = row;
    uint64_t place = kHashed ? fibonacci_hash(static_cast<uint64_t>(row)) >> shift : row;
    int64_t is_new = 0, number = 0;
    for (;; place = (place + 1) & (~uint64_t{0} >> shift)) {
      number = int64_t{table[place]} - 1;
      is_new = static_cast<int64_t>(static_cast<uint64_t>(number) >> 63);
      number += (next + 1) & -is_new;
      if (!kHashed || listed[number] == row) [[likely]]
        break;
    }
    table[place] = static_cast<uint16_t>(number + 1);
    firsts[next] = static_cast<uint16_t>(first_member + i);
    *repeat = {static_cast<uint16_t>(first_member + i), static_cast<uint16_t>(number)};
    repeat += 1 - is_new;
    next += is_new;
  }
  count = next;
  repeat_count = repeat - repeats;
}

int64_t ShortMerge::members_of(const stw_update& update) {
  int64_t members = 0;
  for (const stw_row_gradient& term : terms_of(update)) {
    if (term.scales || term.winners || term.aligned || is_half(term.values.dtype)) return 0;
    members += term.indices.count;
  }
  const int64_t row_bytes = update.width * size_of(compute_type(update.parameter.dtype));
  return members <= kMaxShortMembers && row_bytes > 0 && members * row_bytes <= kMaxShortBytes
             ? members
             : 0;
}

bool ShortMerge::name_same_rows(const stw_update& a, const stw_update& b) {
  return std::ranges::equal(
      terms_of(a), terms_of(b), [](const stw_row_gradient& x, const stw_row_gradient& y) {
        const stw_indices &p = x.indices, &q = y.indices;
        return p.data == q.data && x.sources == y.sources && p.dtype == q.dtype &&
               p.count == q.count && p.limit == q.limit && p.rule.base == q.rule.base &&
               p.rule.skip == q.rule.skip && p.rule.mode == q.rule.mode;
      });
}

ShortMerge::ShortMerge(const stw_update& update, const ShortMerge* alike, bool is_cached)
    : members_(members_of(update)),
      distinct_(alike ? alike->distinct_ : own_.emplace(update, members_)),
      // Its size does not depend on the ids, so that the next step finds it in the allocator's
      // cache.
      space_(round_up(2 * members_, 8) +
             divide_up(members_ / 2 * update.width * size_of(update.terms[0].values.dtype), 8)) {
  if (!is_done()) return;
  int64_t* addresses = space_.data();
  int64_t* const member_addresses = addresses + distinct_.count;
  int64_t* next = member_addresses;
  for (const stw_row_gradient& term : terms_of(update)) {
    const simd::Table values = simd::table_of(term.values);
    const int64_t count = term.indices.count;
    if (const int64_t* sources = term.sources) {
      for (int64_t i = 0; i < count; ++i) next[i] = values.address(sources[i]);
    } else {
      for (int64_t i = 0, address = values.address(0); i < count; ++i, address += values.stride)
        next[i] = address;
    }
    next += count;
  }
  // In their own order the values stream in, which they do not when they are read by row.
  const int64_t row_bytes = update.width * size_of(update.terms[0].values.dtype);
  for (const int64_t* member = member_addresses; !is_cached && member < next; ++member) {
    for (int64_t at = 0; at < row_bytes; at += 64)
      __builtin_prefetch(simd::kAllMemory.row(*member + at), 0, 2);
  }
  const uint16_t* firsts = distinct_.first_members;
  for (int64_t i = 0, count = distinct_.count; i < count; ++i)
    addresses[i] = member_addresses[firsts[i]];
  void* const sums = addresses + round_up(2 * members_, 8);
  // If most members are repeats, it is quicker to give every row its sum beforehand.
  const bool sums_all = distinct_.repeat_count >= 2 * distinct_.count;
  if (sums_all) {
    simd::gather_rows({.from = simd::kAllMemory,
                       .rows = addresses,
                       .count = distinct_.count,
                       .row_bytes = row_bytes,
                       .out = sums,
                       .is_cached = true});
    const simd::Table table = {sums, row_bytes};
    for (int64_t i = 0; i < distinct_.count; ++i) addresses[i] = table.address(i);
  }
  simd::add_repeats({update.terms[0].values.dtype, update.width, distinct_.repeats,
                     distinct_.repeat_count, member_addresses, sums_all ? nullptr : addresses,
                     sums});
}

}  // namespace stw::cpu
