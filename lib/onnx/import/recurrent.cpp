// RNN, GRU and LSTM.

#include "graph/operators/recurrent.hpp"

#include <cmath>

#include "onnx/import/importer.hpp"
#include "onnx/message.hpp"

namespace stw::onnx {
namespace {

// In the order of GateFunction, with the defaults of the operators of these names.
constexpr struct NamedFunction {
  std::string_view name;
  double alpha, beta;
} kGateFunctions[] = {{"Sigmoid"},
                      {"Tanh"},
                      {"Relu"},
                      {"Softsign"},
                      {"Softplus"},
                      {"LeakyRelu", 0.01},
                      {"ThresholdedRelu", 1},
                      {"Elu", 1},
                      {"Affine", 1, 0},
                      {"ScaledTanh", 1, 1},
                      {"HardSigmoid", 0.2, 0.5}};

// Keras writes these names in lower case.
int64_t gate_function(std::string_view name) {
  const auto lower = [](char letter) { return letter | ' '; };
  for (const NamedFunction& function : kGateFunctions) {
    if (std::ranges::equal(name, function.name, {}, lower, lower))
      return &function - kGateFunctions;
  }
  refuse("activations has \"", name, "\", which ONNX does not define");
}

std::vector<int64_t> gate_functions(const Node& node, size_t directions) {
  const size_t each = is(node, "LSTM") ? 3 : is(node, "GRU") ? 2 : 1;
  std::vector<int64_t> functions;
  functions.reserve(each * directions);
  const auto* names = find_attribute<std::vector<std::string>>(node.attributes, "activations");
  // An RNN's default lists two even for one direction, and some files spell it out.
  if (names && names->size() != each * directions && (each > 1 || names->size() != 2))
    refuse("activations has ", names->size(), " entries, and must have ", each * directions);
  for (size_t i = 0; i < each * directions; ++i)
    functions.push_back(gate_function(names                       ? (*names)[i].c_str()
                                      : each > 1 && i % each == 0 ? "Sigmoid"
                                                                  : "Tanh"));
  return functions;
}

// One number for each function. Those from `first_taker` on take the attribute's in turn.
std::vector<double> deal_out(const Node& node, const char* attribute,
                             std::span<const int64_t> functions, GateFunction first_taker,
                             double NamedFunction::*otherwise) {
  const auto* given = find_attribute<std::vector<double>>(node.attributes, attribute);
  std::vector<double> numbers;
  size_t next = 0;
  for (const int64_t function : functions) {
    const bool takes =
        static_cast<GateFunction>(function) >= first_taker && given && next < given->size();
    ops::require_finite(
        numbers.emplace_back(takes ? (*given)[next++] : kGateFunctions[function].*otherwise),
        attribute);
  }
  return numbers;
}

// The attributes of Strewn's node.
Attributes recurrence_of(const Node& node) {
  const int64_t direction =
      choice_of(node.attributes, "direction", {"forward", "reverse", "bidirectional"});
  const std::vector<int64_t> functions =
      gate_functions(node, static_cast<Direction>(direction) == Direction::kBoth ? 2 : 1);
  const auto* clip = find_attribute<double>(node.attributes, "clip");
  if (clip && !(*clip > 0)) refuse("clip is ", *clip, ", and must be above 0");
  const int64_t layout = integer_of(node.attributes, "layout", 0);
  ops::require_among(layout, 0, 1, "layout");
  Attributes settings;
  settings.set("direction", direction);
  settings.set("batch_first", layout);
  settings.set("clip", clip ? *clip : HUGE_VAL);
  settings.set("functions", functions);
  settings.set("alphas", deal_out(node, "activation_alpha", functions, GateFunction::kLeakyRelu,
                                  &NamedFunction::alpha));
  settings.set("betas", deal_out(node, "activation_beta", functions, GateFunction::kAffine,
                                 &NamedFunction::beta));
  for (const char* name : {"hidden_size", "input_forget", "linear_before_reset"})
    settings.set(name, integer_of(node.attributes, name, 0));
  return settings;
}

void check_recurrent(const Node& node) { recurrence_of(node); }

ValueId recurrent(NodeImport& node) {
  return node.give_all(node.builder.emit(
      {&find_graph_operator(node.strewn_name()), {}, node.inputs, {}, recurrence_of(node.node)},
      node.outputs.size()));
}

#define STW_RECURRENT(name, more)                        \
  name " x w r b? sequence_lens? initial_h? " more       \
       "activation_alpha:floats activation_beta:floats " \
       "activations:strings clip:float direction:string hidden_size:int layout:int"

constexpr Definition kRecurrentRules[] = {
    {STW_RECURRENT("GRU", "linear_before_reset:int "), recurrent, "gru", 2, 7, check_recurrent},
    {STW_RECURRENT("LSTM", "initial_c? p? input_forget:int "), recurrent, "lstm", 3, 7,
     check_recurrent},
    {STW_RECURRENT("RNN", ""), recurrent, "rnn", 2, 7, check_recurrent},
};

}  // namespace

std::span<const Definition> recurrent_rules() { return kRecurrentRules; }

}  // namespace stw::onnx
