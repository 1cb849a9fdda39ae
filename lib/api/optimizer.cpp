#include <cmath>

#include "api/call.hpp"
#include "io/safetensors_header.hpp"

namespace api = stw::api;
namespace optim = stw::optim;

namespace {

// The fields of the option struct that follow its size.
using Fields = std::array<char, sizeof(stw_optimizer_options) - sizeof(int64_t)>;

Fields& fields_of(stw_optimizer_options& options) {
  return *reinterpret_cast<Fields*>(&options.algorithm);
}

// Runs `change` on the optimizer, under its lock.
template <class Change>
void changing(stw_context* context, stw_optimizer* optimizer, const Change& change) {
  stw::Access access(*context);
  access.write(api::object(optimizer, "optimizer").guard()).lock();
  change();
  ++context->changes;
}

void add_group(api::Arguments read, stw_optimizer& optimizer, stw_tensor* const* parameters,
               int64_t count, const stw_optimizer_options* given) {
  const auto tensors = read.list(parameters, count, "parameters", &api::Arguments::tensor);
  const bool named = given && given->struct_size > int64_t{sizeof given->struct_size};
  stw_optimizer_options options =
      optim::default_options(named ? given->algorithm : stw_algorithm{STW_SGD});
  if (given) api::read_options(given, &fields_of(options), sizeof(Fields));
  optimizer.add_group(read.context(), tensors, options);
}

}  // namespace

void stw_optimizer_options_init(stw_optimizer_options* options, int64_t struct_size,
                                stw_algorithm algorithm) {
  stw_optimizer_options defaults = optim::default_options(algorithm);
  api::init_options(options, struct_size, fields_of(defaults));
}

stw_status stw_optimizer_create(stw_context* context, stw_tensor* const* parameters, int64_t count,
                                const stw_optimizer_options* options, stw_optimizer** out) {
  return api::run(context, "optimizer_create", out, [&](api::Arguments read) {
    auto optimizer = stw::Ref<stw_optimizer>::adopt(new stw_optimizer);
    add_group(read, *optimizer, parameters, count, options);
    return optimizer;
  });
}

void stw_optimizer_retain(stw_optimizer* optimizer) { api::retain(optimizer); }
void stw_optimizer_release(stw_optimizer* optimizer) { api::release(optimizer); }

stw_status stw_optimizer_add_group(stw_context* context, stw_optimizer* optimizer,
                                   stw_tensor* const* parameters, int64_t count,
                                   const stw_optimizer_options* options) {
  return api::run(context, "optimizer_add_group", [&](api::Arguments read) {
    changing(context, optimizer, [&] { add_group(read, *optimizer, parameters, count, options); });
  });
}

int64_t stw_optimizer_group_count(const stw_optimizer* optimizer) {
  return api::is_valid(optimizer) ? std::ssize(optimizer->groups()) : 0;
}

stw_status stw_optimizer_set_learning_rate(stw_context* context, stw_optimizer* optimizer,
                                           int64_t group, double learning_rate) {
  return api::run(context, "optimizer_set_learning_rate", [&](api::Arguments) {
    changing(context, optimizer, [&] { optimizer->set_learning_rate(group, learning_rate); });
  });
}

double stw_optimizer_learning_rate(const stw_optimizer* optimizer, int64_t group) {
  const bool known = group >= 0 && group < stw_optimizer_group_count(optimizer);
  return known ? optimizer->groups()[group].options.learning_rate : NAN;
}

stw_status stw_optimizer_set_clip_norm(stw_context* context, stw_optimizer* optimizer,
                                       double max_norm) {
  return api::run(context, "optimizer_set_clip_norm", [&](api::Arguments) {
    changing(context, optimizer, [&] { optimizer->set_clip_norm(max_norm); });
  });
}

stw_status stw_optimizer_step(stw_context* context, stw_optimizer* optimizer) {
  return api::run_operator(context, "optimizer_step", [&](api::Arguments) {
    changing(context, optimizer, [&] { optimizer->step(*context, context->pending); });
  });
}

stw_status stw_optimizer_save_state(stw_context* context, const stw_optimizer* optimizer,
                                    stw_archive* archive, const char* prefix) {
  return api::run(context, "optimizer_save_state", [&](api::Arguments) {
    const std::shared_ptr<const optim::Optimizer> source =
        api::shared(api::object(optimizer, "optimizer"));
    stw_archive& target = api::object(archive, "archive");
    stw::io::require_utf8(api::required(prefix, "prefix"), "prefix");
    target.checkpoint.add(*context, target.tensors, prefix, source);
  });
}

stw_status stw_optimizer_load_state(stw_context* context, stw_optimizer* optimizer,
                                    const stw_archive* archive, const char* prefix) {
  return api::run(context, "optimizer_load_state", [&](api::Arguments) {
    changing(context, optimizer, [&] {
      const stw::io::Archive& source = api::object(archive, "archive");
      optimizer->load_state(*context, api::required(prefix, "prefix"),
                            [&](const std::string& name) { return source.tensor(name); });
    });
  });
}
