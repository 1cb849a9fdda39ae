#include "runtime/model.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kRows = 50;

void train(const Context& context, const Model& model, const Optimizer& optimizer) {
  for (int step = 0; step < 3; ++step) model.train(context, optimizer, Batch(context, kRows, 4, 3));
}

Archive reopened(const Context& context, const Archive& archive) {
  return Archive::load_bytes(context, read_bytes(context, archive.save_bytes(context)));
}

TEST_CASE_METHOD(Fixture, "training resumes bit for bit from a checkpoint") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_F64, STW_BF16);
  stw_optimizer_options options = optimizer_options(GENERATE(
      as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM, STW_ADAMW, STW_RMSPROP));
  options.sparse_rule =
      GENERATE(as<int64_t>(), STW_SPARSE_LAZY, STW_SPARSE_ROW_STEPS, STW_SPARSE_DENSE);
  options.momentum = 0.9;
  const auto optimizer_of = [&](const Model& model) {
    Optimizer optimizer(context, {model.parameters[0]}, options);
    optimizer.add_group(context, {model.parameters[1], model.parameters[2]},
                        optimizer_options(STW_ADAM));
    return optimizer;
  };
  CAPTURE(dtype, options.algorithm, options.sparse_rule);

  const Model model(context, dtype, kRows, 3);
  const Optimizer optimizer = optimizer_of(model);
  optimizer.set_learning_rate(context, 0, 1.0 / 3);
  if (GENERATE(true, false)) train(context, model, optimizer);
  const Archive archive(context);
  optimizer.save_state(context, archive, "optimizer.");
  for (int i = 0; i < 3; ++i) archive.set_tensor(context, std::to_string(i), model.parameters[i]);
  const Archive checkpoint = reopened(context, archive);
  const int64_t seed = context.seed();
  const Bytes saved = model.bits(context);
  train(context, model, optimizer);

  // This optimizer has state of its own, all of which must be replaced.
  const Model resumed(context, dtype, kRows, 3);
  const Optimizer second = optimizer_of(resumed);
  train(context, resumed, second);
  second.load_state(context, checkpoint, "optimizer.");
  for (int i = 0; i < 3; ++i) {
    copy_into(context, checkpoint.tensor(context, std::to_string(i)),
              detach(context, resumed.parameters[i]));
  }
  context.set_seed(seed);
  train(context, resumed, second);
  CHECK((resumed.bits(context) == model.bits(context)));
  CHECK((resumed.bits(context) != saved));
}

TEST_CASE_METHOD(Fixture, "state that does not fit is refused, and none of it is loaded") {
  const auto state_of = [&](const Optimizer& optimizer) {
    Archive archive(context);
    optimizer.save_state(context, archive, "");
    return archive;
  };
  const auto trained = [&](stw_dtype dtype, int64_t rows, stw_algorithm algorithm, double rate) {
    const Model model(context, dtype, rows, 3);
    const Tensors table_last(model.parameters.rbegin(), model.parameters.rend());
    Optimizer optimizer = optimizer_for(table_last, algorithm, rate);
    train(context, model, optimizer);
    return optimizer;
  };
  const Optimizer optimizer = trained(STW_F32, kRows, STW_ADAM, 0.1);
  const Bytes before = bytes(state_of(optimizer).save_bytes(context));
  for (const Archive& misfit :
       {Archive(context), state_of(trained(STW_F32, kRows + 1, STW_ADAM, 0.2)),
        state_of(trained(STW_F64, kRows, STW_ADAM, 0.2)),
        state_of(trained(STW_F32, kRows, STW_ADAGRAD, 0.2))}) {
    CHECK(STATUS_OF(optimizer.load_state(context, misfit, "")) != STW_OK);
    CHECK((bytes(state_of(optimizer).save_bytes(context)) == before));
  }
  CHECK_THAT(REPORT_OF(optimizer.load_state(context, state_of(optimizer), "other.")),
             Contains("other."));
}

// The table passes the checks of type and shape, as the f32 [4, 64] that it stands for. Only the
// tensor's own refusal of raw access keeps its 144 bytes from being read as 256 floats.
TEST_CASE_METHOD(Fixture, "a reader of plain elements is refused a quantised table's bytes") {
  const Tensor table = full(context, STW_F32, {4, 64}, 1);
  set_requires_grad(context, table, true);
  const Optimizer optimizer = optimizer_for({table}, STW_ADAM, 0.1);
  const Archive saved(context);
  optimizer.save_state(context, saved, "");
  const Archive archive = reopened(context, saved);
  const Tensor moment = archive.tensor(context, "0.0.first_moment");
  archive.set_tensor(context, "0.0.first_moment", quantize_rows(context, moment, 4));
  CHECK(STATUS_OF(optimizer.load_state(context, archive, "")) == STW_ERROR_DTYPE);
  CHECK_THAT(REPORT_OF(optimizer.load_state(context, archive, "")), Contains("quantised"));
}

class Resuming : public Fixture {
 public:
  Archive state_of(const Optimizer& optimizer, const std::string& without = "") const {
    const Archive all(context);
    optimizer.save_state(context, all, "");
    Archive kept(context);
    for (const std::string& name : all.tensor_names()) {
      if (name != without) kept.set_tensor(context, name, all.tensor(context, name));
    }
    return reopened(context, kept);
  }

  Tensor first = learned(f32({1, 2})), second = learned(f32({3, 4}));
  stw_optimizer_options options = optimizer_options(STW_ADAMW);
};

TEST_CASE_METHOD(Resuming,
                 "rates, the clip norm and settings left at their defaults are restored") {
  options.beta1 = options.weight_decay = options.clip_value = options.epsilon = 0.5;
  options.sparse_rule = STW_SPARSE_DENSE;
  const Optimizer saved(context, {first}, options);
  saved.set_clip_norm(context, 0.25);
  const Archive checkpoint = state_of(saved);
  const Tensor twin = learned(f32({1, 2}));
  const Optimizer resumed = optimizer_for({twin}, STW_ADAMW, 7);
  resumed.set_clip_norm(context, 7);
  resumed.load_state(context, checkpoint, "");
  for (const Tensor& data : {first, twin}) backward(context, take(context, data, i64({0}), 0));
  saved.step(context);
  resumed.step(context);
  CHECK(values(twin) == values(first));
  CHECK(
      (bytes(state_of(resumed).save_bytes(context)) == bytes(state_of(saved).save_bytes(context))));
}

TEST_CASE_METHOD(Resuming, "a setting that was chosen otherwise is named") {
  const Optimizer saved(context, {first}, options);
  options.momentum = 0.5;  // which AdamW ignores
  options.beta2 = 0.5;
  const Optimizer other(context, {first}, options);
  CHECK_THAT(REPORT_OF(other.load_state(context, state_of(saved), "")),
             Contains("beta2 of group 0 is 0.5, and was 0.999"));
  CHECK_NOTHROW(other.load_state(context, state_of(saved, "settings"), ""));

  options.sparse_rule = STW_SPARSE_ROW_STEPS;
  CHECK_THAT(
      REPORT_OF(other.load_state(context, state_of(Optimizer(context, {first}, options)), "")),
      Contains("sparse_rule"));
}

TEST_CASE_METHOD(Resuming, "parameters in another order are refused, where the order matters") {
  const auto loading = [&](stw_algorithm algorithm, const Tensors& parameters) {
    const Archive checkpoint = state_of(optimizer_for({first, second}, algorithm, 1));
    return FAILURE_OF(optimizer_for(parameters, algorithm, 1).load_state(context, checkpoint, ""));
  };
  CHECK_THAT(loading(STW_ADAM, {second, first}).message, Contains("another order"));
  CHECK(loading(STW_SGD, {second, first}).status == STW_OK);
  CHECK(loading(STW_ADAM, {second, learned(f32({0, 0}))}).status == STW_OK);
}

TEST_CASE_METHOD(Resuming, "a 16-bit parameter resumes from state with no count of steps") {
  const Tensor narrow = learned(make(STW_BF16, {2}, {1, 2}));
  const Optimizer optimizer = optimizer_for({narrow}, STW_ADAGRAD, 1);
  backward(context, narrow);
  optimizer.step(context);
  optimizer.load_state(context, state_of(optimizer_for({first}, STW_ADAGRAD, 1)), "");
  CHECK(text(state_of(optimizer).tensor(context, "0.0.steps")) == "0");
}

}  // namespace
}  // namespace strewn::tests
