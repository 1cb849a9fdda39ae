// The sizes of inputs that one compiled trace serves.
//
// The sizes of all inputs make one list. Each entry is fixed, or follows a *symbol*: a named size,
// such as the batch, that counts from 0 up to a limit.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace stw::compile {

using Sizes = std::vector<int64_t>;

class SizeRange {
 public:
  // Which sizes share a symbol: those that have always changed by the same amount, as a batch and
  // its offsets do, or in proportion, as a batch and its flattened rows do.
  enum class Tying : uint8_t { kEqual, kProportional };
  // How far the range reaches, as factors on the sample's sizes.
  struct Spread {
    double low, high;
  };

  // Of these sizes alone.
  explicit SizeRange(std::span<const int64_t> sample);
  // Around `sample`, with a symbol for what differs in the `earlier` samples. Sizes of 0 and 1 stay
  // fixed, since operators treat them specially.
  SizeRange(std::span<const int64_t> sample, std::span<const Sizes> earlier, Tying tying,
            Spread spread);

  // The greatest value of each symbol.
  const Sizes& limits() const { return limits_; }
  Sizes sizes_at(std::span<const int64_t> symbols) const;
  // Whether it holds `sizes`. If so, `symbols` has their values.
  bool find(std::span<const int64_t> sizes, int64_t* symbols) const;

 private:
  struct Size {
    int64_t lowest;
    int64_t step = 0;  // for each unit of its symbol; 0 if it is fixed
    int32_t symbol = 0;
    bool leads = false;  // it is the first size of its symbol
  };

  std::vector<Size> sizes_;
  Sizes limits_;
};

}  // namespace stw::compile
