// Makes one trace serve a range of sizes, so that a new batch size costs nothing.
//
// Operators work with plain numbers, so formulas are fitted to traces at the corners of the range,
// and checked at three more points. That is enough, since an operator's choices turn on thresholds,
// which hold throughout a range if they hold at its corners. One that does anything else with a
// size calls `pin_sizes`.
#pragma once

#include <functional>

#include "compile/size_range.hpp"
#include "compile/trace.hpp"

namespace stw::compile {

// Null if the launches differ within the range, or their numbers are not linear in its symbols.
// `at_sample` is the trace of `sample`, which lies in the range.
std::optional<Trace> generalize(
    const std::function<Trace(std::span<const int64_t> sizes)>& trace_at, const SizeRange& range,
    std::span<const int64_t> sample, const Trace& at_sample);

}  // namespace stw::compile
