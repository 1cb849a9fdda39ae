#include "compile/loss.hpp"

#include "core/error.hpp"
#include "core/memory.hpp"
#include "graph/uses.hpp"

namespace stw::compile {
namespace {

constexpr std::string_view kLoss = "loss";

std::string in_lower_case(std::string name) {
  for (char& letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return name;
}

bool mentions_any(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](auto word) { return name.find(word) != std::string::npos; });
}

// For each value, whether a loss operator is among its sources.
std::vector<uint8_t> find_results_of_losses(const Graph& graph) {
  std::vector<uint8_t> found(graph.values.size(), false);
  for (const Node& node : graph.nodes) {
    const bool is_one =
        mentions_any(in_lower_case(node.op->name), {kLoss, "entropy"}) ||
        std::ranges::any_of(node.inputs, [&](ValueId at) { return at != kAbsent && found[at]; });
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) found[output] = is_one;
    }
  }
  return found;
}

[[noreturn]] void fail_untrainable(const std::string& loss) {
  fail(STW_ERROR_AUTOGRAD, "graph", loss,
       " depends on nothing that is trainable: mark the weights, and make the optimizer from the "
       "graph's own parameters");
}

}  // namespace

LossChoice::LossChoice(const Graph& graph) {
  if (graph.outputs.empty()) return;
  const std::vector<uint8_t> sources = find_sources(graph, graph.outputs[0]);
  const std::vector<uint8_t> of_losses = find_results_of_losses(graph);
  for (const ValueId value : graph.outputs) {
    const std::string name = in_lower_case(graph.values[value].name);
    outputs_.push_back({graph.values[value].name, name == kLoss, mentions_any(name, {kLoss}),
                        mentions_any(name, {"total"}),
                        of_losses[value] != 0 ||
                            mentions_any(name, {"mse", "mae", "nll", "error", "cost", "objective"}),
                        sources[value] != 0});
  }
}

size_t LossChoice::choose(std::span<const Tensor> outputs) const {
  if (outputs.size() == 1 && outputs[0].requires_grad()) return 0;
  // A frozen term of the first output, or a detached copy of it.
  const auto is_only_reported = [&](size_t place) {
    return place > 0 &&
           (outputs_[place].feeds_first || (outputs_[0].looks_like_loss && outputs[0].ndim() == 0));
  };
  Vector<size_t> candidates;
  for (size_t place = 0; place < outputs.size(); ++place) {
    if (outputs[place].requires_grad()) {
      candidates.push_back(place);
    } else if (outputs_[place].is_named_loss && !is_only_reported(place)) {
      fail_untrainable(join({"the output \"", outputs_[place].name, "\""}));
    }
  }
  if (candidates.empty()) fail_untrainable("the loss");
  // Keeps the candidates that pass, if any does.
  const auto prefer = [&](const auto& passes) {
    if (std::ranges::none_of(candidates, passes)) return false;
    std::erase_if(candidates, std::not_fn(passes));
    return true;
  };
  const bool first_is_trainable = candidates[0] == 0;
  const bool by_name = prefer([&](size_t place) { return outputs_[place].mentions_loss; });
  prefer([&](size_t place) { return outputs_[place].is_named_loss; });
  // A total, of which the others are terms.
  const auto feeds_first = [&](size_t place) { return outputs_[place].feeds_first; };
  if (first_is_trainable && std::ranges::all_of(candidates, feeds_first)) return 0;

  const bool scalar = prefer([&](size_t place) { return outputs[place].ndim() == 0; });
  if (by_name) prefer([&](size_t place) { return outputs_[place].is_total; });
  if (scalar && !by_name) prefer([&](size_t place) { return outputs_[place].looks_like_loss; });
  if (candidates[0] == 0 && scalar && !by_name) return 0;
  if (candidates.size() > 1 || !(by_name || scalar)) fail_ambiguous(candidates);
  return candidates[0];
}

void LossChoice::fail_ambiguous(std::span<const size_t> candidates) const {
  std::string names;
  for (const size_t place : candidates)
    names += join({names.empty() ? "\"" : " or \"", outputs_[place].name, "\""});
  fail(STW_ERROR_ARGUMENT, "graph", "it is not clear that the loss is ", names,
       ": name the output that a step should minimise \"loss\"");
}

}  // namespace stw::compile
