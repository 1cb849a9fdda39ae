// The ways to scatter. All give the values of a serial loop over the indices, but for the rounding
// of long sums and the sign of a zero one.
#pragma once

#include "contract/backend.h"

namespace stw::cpu {

// Each thread owns some destination rows, and combines into them in index order.
void scatter_directly(const stw_scatter_args& args);

// Its way for many threads, which deals the members to their owners first.
void scatter_by_buckets(const stw_scatter_args& args, int64_t workers);

// Sorts by destination first, for reductions that must see all members of a row together.
void scatter_by_groups(const stw_scatter_args& args);

void scatter_own_lists(const stw_scatter_args& args);

// Ways for special scatters. Each says whether this was one of them, and has otherwise done
// nothing.
bool try_scatter_distinct(const stw_scatter_args& args);
bool try_scatter_counts(const stw_scatter_args& args);

// Gives rows [first, last) of one outer place their starting values.
void start_rows(const stw_scatter_args& args, int64_t outer, int64_t first, int64_t last);

}  // namespace stw::cpu
