#include "onnx/read/functions.hpp"

#include "io/safetensors_header.hpp"
#include "onnx/message.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {

void Functions::add(std::string_view bytes) {
  const std::string_view name = field_of(bytes, FunctionField::kName);
  all_[{field_of(bytes, FunctionField::kDomain), name, field_of(bytes, FunctionField::kOverload)}] =
      {name,
       bytes.size(),
       fields_of(bytes, FunctionField::kInput),
       fields_of(bytes, FunctionField::kOutput),
       fields_of(bytes, FunctionField::kNode),
       fields_of(bytes, FunctionField::kDefault)};
}

const Function* Functions::called_by(std::string_view node) const {
  if (all_.empty()) return nullptr;
  const auto found =
      all_.find({field_of(node, NodeField::kDomain), field_of(node, NodeField::kOperator),
                 field_of(node, NodeField::kOverload)});
  return found == all_.end() ? nullptr : &found->second;
}

FunctionCall::FunctionCall(const Function& function, std::string_view node,
                           const FunctionCall* caller, int64_t number)
    : prefix_(join({function.name, ":", number, "/"})) {
  io::require_utf8(prefix_.c_str(), "a function's name");
  // An input that is left out stays so, and an output that is left out gets a name of its own.
  for (const std::string_view input : function.inputs) names_[input] = "";
  size_t inputs = 0, outputs = 0;
  for (Message message(node); message.next();) {
    const auto field = message.field<NodeField>();
    if (field != NodeField::kInput && field != NodeField::kOutput) continue;
    const bool is_input = field == NodeField::kInput;
    const std::vector<std::string_view>& formal = is_input ? function.inputs : function.outputs;
    const size_t place = is_input ? inputs++ : outputs++;
    if (place >= formal.size())
      refuse("a call of ", function.name, " has more than ", formal.size(),
             is_input ? " inputs" : " outputs");
    const std::string name = message.text();
    if (!name.empty()) names_[formal[place]] = caller ? caller->expanded(name) : name;
  }
  for (const std::string_view attribute : function.defaults)
    arguments_[field_of(attribute, AttributeField::kName)] = {attribute, this};
  for (const std::string_view attribute : fields_of(node, NodeField::kAttribute)) {
    if (const Argument given = resolve(attribute, caller); !given.bytes.empty())
      arguments_[field_of(attribute, AttributeField::kName)] = given;
  }
}

std::string FunctionCall::expanded(const std::string& name) const {
  const auto found = names_.find(name);
  return found != names_.end() ? found->second : name.empty() ? name : prefix_ + name;
}

FunctionCall::Argument FunctionCall::resolve(std::string_view attribute, const FunctionCall* call) {
  const std::string_view reference = call ? field_of(attribute, AttributeField::kReference) : "";
  if (reference.empty()) return {attribute, call};
  const auto found = call->arguments_.find(reference);
  return found == call->arguments_.end() ? Argument() : found->second;
}

}  // namespace stw::onnx
