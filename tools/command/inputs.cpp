#include "inputs.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "literal.hpp"
#include "model.hpp"
#include "tensors.hpp"
#include "text.hpp"

namespace command {
namespace {

using strewn::Archive, strewn::Context, strewn::Graph, strewn::Tensor;

// NumPy's f64 for an f32 input is rounded. An integer input takes only what it holds exactly.
Tensor converted(const Context& context, const Tensor& given, stw_dtype dtype) {
  if (dtype == 0 || dtype == given.dtype()) return given;
  Tensor result = strewn::cast(context, given, dtype);
  if (is_floating(dtype)) return result;
  const std::vector<double> values = strewn::read<double>(context, given);
  const auto may_be_rounded = [](double value) { return std::abs(value) >= 0x1p53; };
  if (strewn::read<double>(context, result) != values ||
      (is_floating(given.dtype()) && std::ranges::any_of(values, may_be_rounded))) {
    throw std::runtime_error(std::string("it has values that ") + stw_dtype_name(dtype) +
                             " does not hold");
  }
  return result;
}

class InputReader {
 public:
  InputReader(const Context& context, const Graph& graph)
      : context_(context), declared_(graph.inputs()), inputs_(declared_.size()) {
    for (const Declaration& input : declared_) names_.push_back(input.name);
  }

  void read(const std::string& word) {
    // A name may hold "=", as may a path.
    for (size_t input = 0; input < names_.size(); ++input) {
      if (word.starts_with(names_[input] + "=")) {
        return set(input, value_of(word.substr(names_[input].size() + 1), declared_[input]));
      }
    }
    if (word.find('=') != std::string::npos && !is_file(word)) refuse("it names no input");
    if (is_archive(word) || is_file(word)) return read_archive(Archive::load(host_, word));
    if (names_.size() != 1) refuse("it is no file, and names no input");
    set(0, value_of(word, declared_[0]));
  }

  const std::vector<Tensor>& inputs() const { return inputs_; }

 private:
  static bool is_file(const std::string& word) {
    std::error_code ignored;
    return std::filesystem::exists(word, ignored);
  }

  Tensor value_of(const std::string& text, const Declaration& input) const {
    if (is_archive(text)) {
      const Archive archive = Archive::load(host_, text);
      const std::vector<std::string> held = archive.tensor_names();
      return archive.tensor(host_, held.size() == 1 ? held[0] : input.name);
    }
    // Outer axes of one may be left out, so that a batch of one needs no brackets.
    const Tensor tensor = parse_literal(host_, text);
    strewn::Shape shape = tensor.shape();
    while (input.shape && shape.size() < input.shape->size()) {
      shape.insert(shape.begin(), 1);
    }
    return strewn::reshape(host_, tensor, shape);
  }

  void read_archive(const Archive& archive) {
    if (archive.source_format() == STW_FORMAT_NPY) {
      if (names_.size() != 1) refuse("an npy file has no names, so write NAME=FILE");
      return set(0, archive.tensor(host_, archive.tensor_names()[0]));
    }
    const std::vector<std::string> held = archive.tensor_names();
    bool used = false;
    for (size_t input = 0; input < names_.size(); ++input) {
      if (std::ranges::binary_search(held, names_[input]) ||
          archive.unreadable_cause(names_[input])) {
        set(input, archive.tensor(host_, names_[input]));
        used = true;
      }
    }
    if (!used) refuse("it holds only " + joined(held));
  }

  void set(size_t input, const Tensor& given) {
    if (inputs_[input]) throw std::runtime_error("the input " + names_[input] + " is given twice");
    inputs_[input] = strewn::transfer(context_, converted(host_, given, declared_[input].dtype));
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw std::runtime_error(problem + "; the model's inputs are: " + joined(names_));
  }

  const Context host_;
  const Context& context_;
  const std::vector<Declaration> declared_;
  std::vector<std::string> names_;
  std::vector<Tensor> inputs_;
};

}  // namespace

std::vector<Tensor> read_inputs(const Context& context, const Graph& graph,
                                const std::vector<std::string>& words) {
  constexpr size_t kLongestQuote = 80;
  InputReader reader(context, graph);
  for (const std::string& word : words) {
    try {
      reader.read(word);
    } catch (const std::runtime_error& error) {
      const bool cut = word.size() > kLongestQuote && !is_archive(word);
      throw std::runtime_error((cut ? word.substr(0, kLongestQuote) + "..." : word) + ": " +
                               error.what());
    }
  }
  return reader.inputs();
}

}  // namespace command
