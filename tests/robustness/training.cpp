// Every allocation of a training step fails in turn.
#include "robustness/sweep.hpp"
#include "runtime/model.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

Tensor attempt_loss(Attempt& attempt, const Model& model, const Tensor& ids, const Tensor& labels) {
  const Tensors& weights = model.parameters;
  const auto pooled = attempt.make<Tensor>(stw_embedding_bag, weights[0].get(), ids.get(), nullptr,
                                           nullptr, STW_REDUCE_MEAN, nullptr);
  const auto thinned = attempt.make<Tensor>(stw_dropout, pooled.get(), 0.25);
  const auto logits =
      attempt.make<Tensor>(stw_linear, thinned.get(), weights[1].get(), weights[2].get(), nullptr);
  return attempt.make<Tensor>(stw_cross_entropy, logits.get(), labels.get(), nullptr, nullptr);
}

Bytes bits_with_state(const Context& context, const Model& model, const Optimizer& optimizer) {
  const Archive archive(context);
  for (size_t i = 0; i < model.parameters.size(); ++i)
    archive.set_tensor(context, std::to_string(i), model.parameters[i]);
  optimizer.save_state(context, archive, "state.");
  return read_bytes(context, archive.save_bytes(context));
}

TEST_CASE_METHOD(Fixture, "a training step survives the failure of each allocation") {
  const auto [algorithm, bags] =
      GENERATE(std::pair<stw_algorithm, int64_t>{STW_ADAM, 4},
               std::pair<stw_algorithm, int64_t>{STW_ROWWISE_ADAGRAD, 1500});
  set_threads(3);
  const int64_t runs =
      sweep(any_lack_of_memory(), [algorithm = algorithm, bags = bags](Attempt& attempt) {
        const Context& own = attempt.context;
        const Model model(own, STW_F32, 300, 16);
        const Optimizer optimizer(own, model.parameters, optimizer_options(algorithm));
        optimizer.set_clip_norm(own, 0.1);
        const Batch batch(own, 300, bags, 10);
        const Tensor loss = attempt_loss(attempt, model, batch.ids, batch.labels);
        for (int pass = 0; pass < 2; ++pass) attempt.call(stw_backward, loss.get(), nullptr);
        attempt.call(stw_optimizer_step, optimizer.get());
        return bits_with_state(own, model, optimizer);
      });
  CHECK(runs > 20);
}

TEST_CASE_METHOD(Fixture, "a captured step survives the failure of each allocation") {
  const int64_t runs = sweep(any_lack_of_memory(), [](Attempt& attempt) {
    const Context& own = attempt.context;
    const Model model(own, STW_F32, 30, 4);
    const Optimizer optimizer(own, model.parameters, optimizer_options(STW_ADAGRAD));
    const Batch batch(own, 30, 4, 3);
    attempt.call(stw_capture_begin);
    attempt.call(stw_capture_input, "ids", batch.ids.get(), nullptr);
    for (int i = 0; i < 3; ++i)
      attempt.call(stw_capture_parameter, std::to_string(i).c_str(), model.parameters[i].get());
    const Tensor loss = attempt_loss(attempt, model, batch.ids, batch.labels);
    attempt.call(stw_capture_output, "loss", loss.get());
    const auto graph = attempt.make<Graph>(stw_capture_end);
    stw_tensor *ids = batch.ids.get(), *out = nullptr;
    attempt.call(stw_graph_step, graph.get(), optimizer.get(), &ids, 1, &out, 1);
    stw_tensor_release(out);
    return bits_with_state(own, model, optimizer);
  });
  CHECK(runs > 50);
}

TEST_CASE_METHOD(Fixture, "a table and its key map change together, whichever allocation fails") {
  const Tensor first_keys = i64({5, 7});
  const Tensor more_keys = range(context, STW_I64, 6, 40, 1);
  const Tensor dropped = i64({2, 9});
  const int64_t runs = sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    const Context& own = attempt.context;
    const auto map = attempt.make<KeyMap>(stw_key_map_create, STW_KEYS_INTEGER, nullptr);
    attempt.call(stw_key_map_add, map.get(), first_keys.get(), nullptr);
    Model model(own, STW_F32, 3, 4);
    const Optimizer optimizer(own, model.parameters, optimizer_options(STW_ADAM));
    stw_tensor* rows = model.parameters[0].get();
    model.parameters[0] = attempt.make<Tensor>(stw_add_rows, &rows, nullptr, 1, optimizer.get(),
                                               map.get(), more_keys.get(), nullptr);
    rows = model.parameters[0].get();
    model.parameters[0] =
        attempt.make<Tensor>(stw_drop_rows, &rows, 1, optimizer.get(), map.get(), dropped.get());
    const Tensor ids = attempt.make<Tensor>(stw_key_map_find, map.get(), more_keys.get(), nullptr);
    backward(own, embedding(own, model.parameters[0], ids));
    optimizer.step(own);
    return bits_with_state(own, model, optimizer);
  });
  CHECK(runs > 20);
}

TEST_CASE_METHOD(Fixture, "a call works alone when the system gives it no thread", "[fork]") {
  set_threads(3);
  const Bytes expected = train_from_seed(1);
  const int64_t granted = GENERATE(0, 1);
  CHECK(outcome_in_child([&] {
          Fault fault{Request::kThread, granted, Trouble::kLasting, EAGAIN};
          inject(&fault);
          return train_from_seed(1) == expected && fault.requests > granted;
        }) == "true");
}

}  // namespace
}  // namespace strewn::tests
