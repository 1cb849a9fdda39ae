#include "models/embedder.hpp"
#include "ops/operators.hpp"

namespace stw::models {

void Head::add_dense(Context& context, Folder& folder, const std::string& module, io::Json config) {
  const io::Archive file = folder.tensors(module + "model.safetensors");
  const std::string_view activation = config["activation_function"].text_or(".Tanh");
  if (!activation.ends_with(".Tanh") && !activation.ends_with(".Identity"))
    io::refuse("Strewn lacks the activation ", activation, " of a Dense module");
  if (config["use_residual"].flag_or(false)) io::refuse("Strewn lacks a Dense module's residual");
  const auto parameter = [&](const char* name, const Shape& shape) {
    const Tensor* stored = file.tensors.find(name);
    if (!stored || stored->shape() != shape || stored->is_encoded())
      io::refuse(module, "model.safetensors has no ", name, " of shape ", shape);
    return ops::cast(context, ops::transfer(context, *stored), STW_F32);
  };
  const int64_t outputs = config["out_features"].integer(1, INT32_MAX);
  layers_.push_back({parameter("linear.weight", {outputs, width_}),
                     config["bias"].flag_or(true) ? parameter("linear.bias", {outputs}) : Tensor(),
                     activation.ends_with(".Tanh")});
  width_ = outputs;
}

void Head::set_normalizes(bool wanted) {
  if (normalizes()) layers_.pop_back();
  if (wanted) layers_.emplace_back();
}

Tensor Head::apply(Context& context, Tensor vectors) const {
  for (const auto& [weight, bias, tanh] : layers_) {
    vectors = weight ? ops::linear(context, vectors, weight, bias)
                     : ops::l2_normalize(context, vectors, 1);
    if (tanh) vectors = ops::tanh(context, vectors);
  }
  if (vectors.shape()[1] == width_) return vectors;
  return ops::copy(context, ops::slice(context, vectors, 1, 0, width_, 1));
}

}  // namespace stw::models
