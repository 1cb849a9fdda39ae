#include "compile/size_range.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace stw::compile {

SizeRange::SizeRange(std::span<const int64_t> sample) {
  for (const int64_t size : sample) sizes_.push_back({size});
}

SizeRange::SizeRange(std::span<const int64_t> sample, std::span<const Sizes> earlier, Tying tying,
                     Spread spread)
    : SizeRange(sample) {
  std::map<Sizes, std::vector<size_t>> groups;  // by how they have changed
  for (size_t i = 0; i < sample.size(); ++i) {
    Sizes changes;
    int64_t divisor = 0;
    for (const Sizes& other : earlier)
      divisor = std::gcd(divisor, changes.emplace_back(sample[i] - other[i]));
    if (divisor == 0 || sample[i] < 2) continue;
    sizes_[i].step = tying == Tying::kEqual ? 1 : divisor;
    for (int64_t& change : changes) change /= sizes_[i].step;
    groups[changes].push_back(i);
  }

  for (const auto& [changes, members] : groups) {
    int64_t unit = 0, below = INT64_MAX, above = INT64_MAX;
    for (const size_t i : members) unit = std::gcd(unit, sizes_[i].step);
    for (const size_t i : members) {
      const int64_t step = sizes_[i].step /= unit;
      const auto scaled = [&](double factor) {
        return static_cast<int64_t>(static_cast<double>(sample[i]) * factor);
      };
      below = std::min(below, (sample[i] - std::max<int64_t>(scaled(spread.low), 2)) / step);
      above = std::min(above, (scaled(spread.high) - sample[i]) / step);
    }
    for (const size_t i : members) {
      Size& size = sizes_[i];
      size.leads = i == members[0];
      size.lowest -= below * size.step;
      size.symbol = static_cast<int32_t>(limits_.size());
      if (below + above == 0) size.step = 0;
    }
    if (below + above > 0) limits_.push_back(below + above);
  }
}

Sizes SizeRange::sizes_at(std::span<const int64_t> symbols) const {
  Sizes sizes;
  for (const Size& size : sizes_)
    sizes.push_back(size.lowest + (size.step != 0 ? size.step * symbols[size.symbol] : 0));
  return sizes;
}

bool SizeRange::find(std::span<const int64_t> sizes, int64_t* symbols) const {
  for (size_t i = 0; i < sizes_.size(); ++i) {
    const auto [lowest, step, symbol, leads] = sizes_[i];
    const int64_t excess = sizes[i] - lowest;
    if (step == 0 ? excess != 0 : excess < 0) return false;
    if (step == 0) continue;
    int64_t& value = symbols[symbol];
    if (leads) value = step == 1 ? excess : excess / step;
    if (value > limits_[symbol] || value * step != excess) return false;
  }
  return true;
}

}  // namespace stw::compile
