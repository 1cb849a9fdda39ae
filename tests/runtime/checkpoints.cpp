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
  stw_optimizer_options options = optimizer_options(
      GENERATE(as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM, STW_ADAMW));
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

}  // namespace
}  // namespace strewn::tests
