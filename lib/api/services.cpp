#include "contract/services.h"

#include "api/call.hpp"
#include "io/formats.hpp"
#include "ops/gradients.hpp"
#include "ops/row_gradient.hpp"

namespace api = stw::api;

stw_status stw_module_fail(stw_context* context, stw_status status, const char* function,
                           const char* argument, const char* cause, int64_t value, int64_t position,
                           int64_t limit) {
  return api::run(context, function, [&](api::Arguments) {
    stw::Error error;
    error.status = status;
    error.message = cause;
    error.argument = argument;
    error.value = value;
    error.position = position;
    error.limit = limit;
    throw std::move(error);
  });
}

stw_status stw_module_merged_grad(stw_context* context, const stw_tensor* parameter,
                                  stw_tensor** rows, stw_tensor** values) {
  const api::Output outputs[] = {{rows, "rows"}, {values, "values"}};
  return api::run_operator(context, "merged_grad", outputs, [&](api::Arguments read) {
    const auto table = read.tensor(parameter, "parameter");
    stw::Access access(*context);
    stw::autograd::PendingGradients::claim(access, table);
    access.lock();
    const auto* gradient = stw::ops::collect_gradient(*context, context->pending, table);
    return gradient ? stw::ops::merge(*context, *gradient, table->dtype(), table->shape())
                    : std::array<stw::Tensor, 2>();
  });
}

stw_tensor* stw_module_parameter(const stw_optimizer* optimizer, int64_t group, int64_t index) {
  if (group >= stw_optimizer_group_count(optimizer)) return nullptr;
  const auto& parameters = optimizer->groups()[group].parameters;
  return index < std::ssize(parameters) ? parameters[index].tensor.get() : nullptr;
}

double stw_module_clip_norm(const stw_optimizer* optimizer) {
  return api::is_valid(optimizer) ? optimizer->clip_norm() : 0;
}

stw_status stw_module_check_step(stw_context* context, const stw_optimizer* optimizer) {
  return api::run_operator(context, "optimizer_step", [&](api::Arguments) {
    stw::Access access(*context);
    access.write(api::object(optimizer, "optimizer").guard()).lock();
    optimizer->step(*context, context->pending, true);
  });
}

stw_status stw_module_load_part(stw_context* context, const char* path, int64_t part, int64_t parts,
                                stw_archive** out) {
  return api::run(context, "archive_load", out, [&](api::Arguments) {
    return stw::Ref<stw_archive>::adopt(
        new stw_archive(stw::io::load(api::required(path, "path"), {part, parts})));
  });
}

stw_bool stw_module_is_part(const stw_archive* archive, const char* name, int64_t parts,
                            const stw_tensor* shard) {
  const stw::io::Origin* origin = archive->origins.find(name);
  if (!origin || origin->parts == parts) return origin != nullptr;
  return origin->storage == shard->storage.get() && origin->start == shard->start &&
         archive->tensors.find(name)->shape() == shard->shape;
}
