// The names of a file's values, of which no two may be the same.
#pragma once

#include <string>
#include <unordered_map>

#include "core/error.hpp"
#include "onnx/node.hpp"

namespace stw::onnx {

class ValueNames {
 public:
  // `wanted` if it is free, and otherwise that with a number.
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    while (name.empty() || !uses_.emplace(name, 0).second)
      name = join({wanted, "_", ++uses_[wanted]});
    return name;
  }

 private:
  std::unordered_map<std::string, ValueId> uses_;
};

}  // namespace stw::onnx
