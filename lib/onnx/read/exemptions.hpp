// Lets a model load although it has types or operators that Strewn lacks, where no result depends
// on that: what no output needs is left unread, and ids of 16 bits or of u64 are widened.
#pragma once

#include <map>
#include <string>
#include <unordered_set>

#include "io/widening.hpp"

namespace stw::onnx {

using WidenedValues = std::map<std::string, io::Widened, std::less<>>;

struct Exemptions {
  // `part` is a node, an initializer or a declaration, as it lies in the model's bytes.
  bool skips(std::string_view part) const {
    return !unread.empty() && unread.contains(part.data());
  }
  bool empty() const { return unread.empty() && widened.empty(); }

  std::unordered_set<const char*> unread;
  WidenedValues widened;
  // Why the graph must be refused all the same: it computes with a widened value, which would wrap
  // around elsewhere.
  std::string misuse;
};

Exemptions find_exemptions(std::string_view graph);

}  // namespace stw::onnx
