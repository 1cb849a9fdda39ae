#include "made_up.hpp"

#include <map>

#include "model.hpp"
#include "tensors.hpp"

namespace command {
namespace {

using strewn::Context, strewn::Tensor;
using Dims = std::map<std::string, int64_t>;

Dims named_dims(const std::vector<Declaration>& declared, const std::vector<Tensor>& inputs) {
  Dims dims;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const strewn::Shape given = inputs[input].shape();
    const auto& shape = declared[input].shape;
    if (!shape || shape->size() != given.size()) continue;
    for (size_t axis = 0; axis < given.size(); ++axis) dims[(*shape)[axis].name] = given[axis];
  }
  dims.erase("");
  return dims;
}

// Zero is the one integer that is a valid id and a valid offset for any model.
Tensor made_up(const Context& context, const Declaration& input, const Dims& known, int64_t batch) {
  if (input.dtype == 0 || !input.shape) {
    throw std::runtime_error("the model declares no type or shape for " + input.name +
                             ", so give it");
  }
  strewn::Shape shape;
  for (const auto& [size, name] : *input.shape) {
    shape.push_back(size >= 0 ? size : known.contains(name) ? known.at(name) : batch);
  }
  return is_floating(input.dtype) ? strewn::random_uniform(context, input.dtype, shape, 0, 1)
                                  : strewn::full(context, input.dtype, shape, 0);
}

}  // namespace

Rows make_up_inputs(const Context& context, const strewn::Graph& graph, int64_t batch,
                    std::vector<Tensor>& inputs) {
  const std::vector<Declaration> declared = graph.inputs();
  const Dims known = named_dims(declared, inputs);
  Rows rows;
  for (size_t input = 0; input < inputs.size(); ++input) {
    Tensor& tensor = inputs[input];
    const char* origin = "given";
    if (!tensor) {
      tensor = made_up(context, declared[input], known, batch);
      origin = is_floating(tensor.dtype()) ? "random" : "zeros, which look up only one row";
    }
    rows.push_back(
        {declared[input].name, stw_dtype_name(tensor.dtype()), shape_text(tensor.shape()), origin});
  }
  return rows;
}

}  // namespace command
