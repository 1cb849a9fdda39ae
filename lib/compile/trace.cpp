#include "compile/trace.hpp"

#include <algorithm>
#include <bit>

namespace stw::compile {

void Trace::write_words(std::span<const int64_t> symbols, int64_t* out) const {
  std::ranges::copy(words, out);
  for (const Formula& formula : formulas) {
    auto sum = static_cast<uint64_t>(formula.base);  // it may wrap at huge sizes
    for (const auto [symbol, slope] : formula.terms)
      sum += static_cast<uint64_t>(slope) * static_cast<uint64_t>(symbols[symbol]);
    const auto n = static_cast<int64_t>(sum);
    const auto real = static_cast<double>(n);
    out[formula.word] =
        formula.form == Formula::kInteger
            ? n
            : std::bit_cast<int64_t>(formula.form == Formula::kReal ? real : 1 / real);
  }
}

std::vector<int64_t> Trace::words_at(std::span<const int64_t> symbols) const {
  std::vector<int64_t> result(words.size());
  write_words(symbols, result.data());
  return result;
}

std::vector<int64_t> Trace::words_at_huge_sizes() const {
  // Near 2^26, so that a size times the bytes of a row does not overflow.
  std::vector<int64_t> symbols(symbol_count);
  for (size_t i = 0; i < symbols.size(); ++i)
    symbols[i] = static_cast<int64_t>(stw_random_bits(0, i) >> 38) + (1 << 26);
  return words_at(symbols);
}

void Trace::run_alone(Context& context, const Launch& launch,
                      std::span<void* const> addresses) const {
  std::vector<int64_t> own(words.begin() + launch.first_word, words.begin() + launch.end_word);
  const int64_t first_byte = int64_t{launch.first_word} * 8,
                end_byte = int64_t{launch.end_word} * 8;
  for (const Link& link : links_of(launch)) {
    int64_t& word = own[link.word - launch.first_word];
    if (link.buffer != kWordBuffer) {
      word += reinterpret_cast<intptr_t>(addresses[link.buffer]);
    } else if (word >= first_byte && word <= end_byte) {
      word += reinterpret_cast<intptr_t>(own.data()) - first_byte;
    } else {
      word += reinterpret_cast<intptr_t>(words.data());  // an upload
    }
  }
  context.launch(launch.kernel, own.data());
}

}  // namespace stw::compile
