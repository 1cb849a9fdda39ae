#include "compile/generalize.hpp"

#include <bit>
#include <cmath>

namespace stw::compile {
namespace {

struct Probe {
  Sizes symbols;
  std::vector<int64_t> words;
};

// The n that a word stands for in that form.
std::optional<int64_t> decode(int64_t word, Formula::Form form) {
  constexpr double kMax =
      0x1p44;  // a count of bytes in a trace is less, and sums of these are safe
  const auto real = std::bit_cast<double>(word);
  const double n = form == Formula::kInteger ? static_cast<double>(word)
                                             : std::round(form == Formula::kReal ? real : 1 / real);
  const bool exact = form == Formula::kInteger || (form == Formula::kReal ? n : 1 / n) == real;
  return exact && std::abs(n) < kMax ? std::optional(static_cast<int64_t>(n)) : std::nullopt;
}

// The probes are the lowest corner, one with each symbol at its limit, and those that only check.
std::optional<Formula> fit(WordId word, Formula::Form form, std::span<const Probe> probes) {
  Formula formula = {word, form};
  for (size_t i = 0; i < probes.size(); ++i) {
    const Sizes& symbols = probes[i].symbols;
    const std::optional<int64_t> n = decode(probes[i].words[word], form);
    if (!n) return {};
    if (i == 0) formula.base = *n;
    if (i > 0 && i <= symbols.size() && *n != formula.base)
      formula.terms.push_back({static_cast<int32_t>(i - 1), (*n - formula.base) / symbols[i - 1]});
    int64_t expected = formula.base;
    for (const auto [symbol, slope] : formula.terms) expected += slope * symbols[symbol];
    if (expected != *n) return {};
  }
  return formula;
}

}  // namespace

std::optional<Trace> generalize(
    const std::function<Trace(std::span<const int64_t> sizes)>& trace_at, const SizeRange& range,
    std::span<const int64_t> sample, const Trace& at_sample) {
  const Sizes& limits = range.limits();
  std::vector<Probe> probes(limits.size() + 1, {Sizes(limits.size(), 0)});
  for (size_t i = 0; i < limits.size(); ++i) probes[i + 1].symbols[i] = limits[i];
  probes.push_back({Sizes(limits.size(), 1)});
  if (limits.size() > 1) probes.push_back({limits});
  for (Probe& probe : probes) {
    Trace trace = trace_at(range.sizes_at(probe.symbols));
    const bool alike = static_cast<const TraceStructure&>(trace) == at_sample;
    if (!alike || trace.is_pinned || trace.words.size() != at_sample.words.size()) return {};
    probe.words = std::move(trace.words);
  }
  probes.push_back({limits, at_sample.words});
  range.find(sample, probes.back().symbols.data());

  Trace general = at_sample;
  general.words = probes[0].words;
  general.symbol_count = static_cast<int32_t>(limits.size());
  for (WordId word = 0; word < std::ssize(general.words); ++word) {
    const auto agrees = [&](const Probe& probe) {
      return probe.words[word] == general.words[word];
    };
    if (std::ranges::all_of(probes, agrees)) continue;
    std::optional<Formula> formula;
    for (const auto form : {Formula::kInteger, Formula::kReal, Formula::kReciprocal}) {
      if (!formula) formula = fit(word, form, probes);
    }
    if (!formula) return {};
    general.formulas.push_back(std::move(*formula));
  }
  return general;
}

}  // namespace stw::compile
