#include "graph/dim_check.hpp"
#include "graph/invoke.hpp"
#include "ops/checks.hpp"
#include "ops/operators.hpp"
#include "ops/quantized.hpp"

namespace stw::graph {
namespace {

using Kind = Parameter::Kind;

const Tensor kNoTensor;

// A node whose attributes have been read. It makes the checks of tensors that the C API makes.
struct BoundNode {
  void operator()(Context& context, std::span<const Tensor> inputs,
                  std::span<Tensor> outputs) const {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Tensor& input = inputs[i];
      if (input ? input.stream() != context.stream.get() ||
                      (input.is_encoded() && parameters[i]->kind != Kind::kTable) ||
                      (parameters[i]->kind == Kind::kIndices && !is_index(input.dtype()))
                : !parameters[i]->is_optional()) {
        return run_with_care(context, inputs, outputs);
      }
    }
    Call call = {context, inputs, outputs, words.data()};
    op->invoke(call);
  }

  [[gnu::cold]] void run_with_care(Context& context, std::span<const Tensor> inputs,
                                   std::span<Tensor> outputs) const {
    Vector<Tensor> placed(inputs.begin(), inputs.end());
    for (size_t i = 0; i < placed.size(); ++i) {
      const Parameter& parameter = *parameters[i];
      const char* name = parameter.name;
      if (!placed[i] && !parameter.is_optional()) fail(STW_ERROR_ARGUMENT, name, name, " is null");
      if (!placed[i] || parameter.kind == Kind::kForeign) continue;
      if (parameter.kind == Kind::kIndices) ops::require_index_type(placed[i].dtype(), name);
      if (parameter.kind == Kind::kDestination) ops::require_unquantized(placed[i], name);
      if (!is_within_reach(context, placed[i], name)) {
        if (parameter.kind == Kind::kDestination) fail_out_of_reach(context, placed[i], name);
        placed[i] = ops::transfer(context, placed[i]);
      }
      if (parameter.kind == Kind::kTensor) placed[i] = ops::decoded(context, placed[i]);
    }
    Call call = {context, placed, outputs, words.data()};
    op->invoke(call);
  }

  const StrewnOperator* op;
  std::vector<const Parameter*> parameters;  // of each input
  std::vector<int64_t> words;
};

template <class... Parts>
[[noreturn]] void refuse(const Node& node, const Parts&... parts) {
  fail(STW_ERROR_FORMAT, "", "node \"", node.name, "\" (", node.op->name, ") ", parts...);
}

class Binder {
 public:
  explicit Binder(const Node& node)
      : node_(node), bound_{static_cast<const StrewnOperator*>(node.op)} {}

  [[gnu::cold]] BoundNode bind() && {
    for (const Parameter& parameter : bound_.op->parameters) {
      if (parameter.is_input()) {
        add_input(parameter);
      } else if (parameter.kind == Kind::kOutput) {
        add_output(parameter);
      } else {
        add_attribute(parameter);
      }
    }
    if (node_.inputs.size() > bound_.parameters.size()) refuse(node_, "has too many inputs");
    if (node_.outputs.size() > outputs_) refuse(node_, "has too many outputs");
    for (const auto& entry : node_.attributes.entries()) {
      const auto named = [&](const Parameter& parameter) { return entry.first == parameter.name; };
      if (std::ranges::none_of(bound_.op->parameters, named)) {
        refuse(node_, "takes no attribute ", entry.first);
      }
    }
    return std::move(bound_);
  }

 private:
  // Lists of tensors are of one length, and hold all the inputs that the other parameters leave.
  int64_t list_length() const {
    int64_t lists = 0;
    int64_t left = std::ssize(node_.inputs);
    for (const Parameter& parameter : bound_.op->parameters) {
      if (parameter.is_input()) parameter.is_list() ? ++lists : --left;
    }
    return std::max<int64_t>(left, 0) / std::max<int64_t>(lists, 1);
  }

  void add_input(const Parameter& parameter) {
    const int64_t count = parameter.is_list() ? bound_.words.emplace_back(list_length()) : 1;
    for (int64_t i = 0; i < count; ++i) {
      const size_t place = bound_.parameters.size();
      if (!parameter.is_optional() &&
          (place >= node_.inputs.size() || node_.inputs[place] == kAbsent)) {
        refuse(node_, "lacks the input ", parameter.name);
      }
      bound_.parameters.push_back(&parameter);
    }
  }

  void add_output(const Parameter& parameter) {
    const size_t first = outputs_;
    outputs_ += parameter.is_list() ? integer_count_ : 1;
    if (parameter.is_optional()) {
      bound_.words.push_back(first < node_.outputs.size() && node_.outputs[first] != kAbsent);
    } else if (node_.outputs.size() < outputs_) {
      refuse(node_, "lacks the output ", parameter.name);
    }
  }

  void add_attribute(const Parameter& parameter) {
    const Attribute* given = node_.attributes.find(parameter.name);
    const auto* integer = std::get_if<int64_t>(given);
    const auto* real = std::get_if<double>(given);
    const auto* list = std::get_if<std::vector<int64_t>>(given);
    const bool is_float = parameter.kind == Kind::kFloat;
    const bool is_several = parameter.kind == Kind::kShape || parameter.is_list();
    if (!given && parameter.form == Parameter::Form::kOption) {
      const double value = parameter.default_value;
      bound_.words.push_back(is_float ? std::bit_cast<int64_t>(value)
                                      : static_cast<int64_t>(value));
    } else if (is_float && (real || integer)) {
      bound_.words.push_back(std::bit_cast<int64_t>(real ? *real : static_cast<double>(*integer)));
    } else if (integer && !is_several) {
      bound_.words.push_back(*integer);
    } else if (list && is_several) {
      integer_count_ = list->size();
      bound_.words.push_back(std::ssize(*list));
      for (const int64_t value : *list) bound_.words.push_back(value);
    } else {
      refuse(node_, given ? "has the wrong type for" : "lacks", " the attribute ", parameter.name);
    }
  }

  const Node& node_;
  BoundNode bound_;
  size_t outputs_ = 0;
  size_t integer_count_ = 0;  // of the last list, which a list of outputs is as long as
};

}  // namespace

const Tensor& next_tensor(Call& call) {
  if (call.inputs.empty()) return kNoTensor;
  return std::exchange(call.inputs, call.inputs.subspan(1))[0];
}

std::span<const Tensor> next_tensors(Call& call) {
  const auto count = static_cast<size_t>(*call.words++);
  return std::exchange(call.inputs, call.inputs.subspan(count)).first(count);
}

std::span<const int64_t> next_integers(Call& call) {
  const auto count = static_cast<size_t>(*call.words++);
  return {std::exchange(call.words, call.words + count), count};
}

Shape next_shape(Call& call) { return Shape::of(next_integers(call)); }

void give(Call& call, stw_tensor* result) {
  call.outputs[0] = Tensor(Ref<stw_tensor>::adopt(result));
}

Runner bind_strewn(const Node& node, int64_t /*opset*/) {
  BoundNode bound = Binder(node).bind();
  if (node.op->name != std::string_view("dropout")) return bound;
  const Node copy = {find_strewn_operator("copy"), node.name, node.inputs, node.outputs};
  return [training = std::move(bound), serving = Binder(copy).bind()](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    (context.training ? training : serving)(context, inputs, outputs);
  };
}

const Operator* find_strewn_operator(std::string_view name) {
  if (name == dim_check().name) return &dim_check();
  const auto name_of = [](const Operator& op) { return std::string_view(op.name); };
  const std::span<const StrewnOperator> all = strewn_operators();
  const auto found = std::ranges::lower_bound(all, name, {}, name_of);
  return found != all.end() && found->name == name ? &*found : nullptr;
}

void fail_out_of_reach(const Context& context, const Tensor& tensor, std::string_view name) {
  fail(STW_ERROR_BACKEND, name, name, " is on ", device_name(tensor.stream()),
       ", and the context is on ", device_name(context.stream.get()), ": transfer it first");
}

bool is_within_reach(const Context& context, const Tensor& tensor, std::string_view name) {
  if (context.take_up(tensor.stream())) return true;
  if (tensor.stream() || !is_index(tensor.dtype())) fail_out_of_reach(context, tensor, name);
  return false;
}

}  // namespace stw::graph
