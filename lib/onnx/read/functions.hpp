// A model's own functions. The reader expands each call in line, so a graph holds none.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace stw::onnx {

// Its parts lie in the model's bytes.
struct Function {
  std::string_view name;
  size_t bytes;
  std::vector<std::string_view> inputs, outputs, nodes;
  std::vector<std::string_view> defaults;  // attributes
};

class Functions {
 public:
  void add(std::string_view bytes);
  // The one that a node calls, or null.
  const Function* called_by(std::string_view node) const;

 private:
  using Key = std::array<std::string_view, 3>;  // the domain, the name and the overload

  std::map<Key, Function> all_;
};

// One call, while its function's nodes are being read.
class FunctionCall {
 public:
  // An attribute, and the call within which its names and references are to be read.
  struct Argument {
    std::string_view bytes;
    const FunctionCall* call;
  };

  // `caller` is null in the model's own graphs. `number` tells this call from all others.
  FunctionCall(const Function& function, std::string_view node, const FunctionCall* caller,
               int64_t number);

  // What a name inside the function is in the expanded graph.
  std::string expanded(const std::string& name) const;
  const std::string& prefix() const { return prefix_; }

  // Follows an attribute that refers to one of the call's. Its bytes are empty if that is not
  // given.
  static Argument resolve(std::string_view attribute, const FunctionCall* call);

 private:
  std::string prefix_;
  std::map<std::string_view, std::string> names_;
  std::map<std::string_view, Argument> arguments_;
};

}  // namespace stw::onnx
