// Carries a model from one platform to another, in every format that Strewn writes.
//
//   exchange train FOLDER     trains a model and saves it
//   exchange copy FROM TO     loads each file and saves it again
//   exchange predict FOLDER   loads and maps each file
//
// `train` and `predict` print what the model predicts, a line for each way of getting it.

#include <array>
#include <cstdio>
#include <strewn/strewn.hpp>

using namespace strewn;

namespace {

constexpr int64_t kUsers = 3000;
constexpr int64_t kWidth = 19;
constexpr int64_t kClasses = 3;
constexpr std::array kWords{"cat", "naïve", "返金", "😀"};

// Ids beyond 32 bits, as the platforms' `long` and `size_t` differ there.
Tensor user_ids(const Context& context, int64_t count) {
  std::vector<int64_t> ids(count);
  for (int64_t user = 0; user < count; ++user) ids[user] = user * 0x1'0000'0001 - 7;
  return tensor(context, {count}, ids);
}

Tensor scores(const Context& context, const Tensor& table, const Tensor& weight,
              const Tensor& bags) {
  const Tensor pooled = embedding_bag(context, table, bags, {}, {}, STW_REDUCE_MEAN);
  return linear(context, leaky_relu(context, pooled, 0.1), weight, {});
}

// Two bags of users, and two of words, which share the users' table.
Tensor sample_bags(const Context& context, const KeyMap& users, const KeyMap& words) {
  const Tensor rows = concat(
      context,
      {users.find(context, user_ids(context, 4)), words.find(context, strings(context, kWords))},
      0);
  return reshape(context, rows, {4, 2});
}

void print(const Context& context, const char* way, const Tensor& predicted) {
  std::printf("%s", way);
  for (const double value : read<double>(context, predicted)) std::printf(" %.9g", value);
  std::printf("\n");
}

void train_step(const Context& context, const Tensor& table, const Tensor& weight,
                const Optimizer& optimizer, int64_t seed) {
  context.set_seed(seed);
  const Tensor bags = random_integers(context, STW_I64, {2000, 10}, 0, kUsers);
  const Tensor labels = random_integers(context, STW_I64, {2000}, 0, kClasses);
  backward(context, cross_entropy(context, scores(context, table, weight, bags), labels, {}));
  optimizer.step(context);
}

Optimizer adam(const Context& context, const Tensor& table, const Tensor& weight) {
  stw_optimizer_options options = optimizer_options(STW_ADAM);
  options.learning_rate = 0.05;
  return {context, {table, weight}, options};
}

void predict_from(const Context& context, const Archive& archive) {
  const Tensor bags = sample_bags(context, KeyMap::load(context, archive, "users."),
                                  KeyMap::load(context, archive, "words."));
  const Tensor weight = archive.tensor(context, "weight");
  for (const char* name : {"table", "f16", "bf16", "8-bit", "4-bit"}) {
    const Tensor rows =
        cast(context, embedding(context, archive.tensor(context, name), bags), STW_F32);
    print(context, name, linear(context, sum(context, rows, {1}), weight, {}));
  }
}

void predict_from(const Context& context, const Graph& graph) {
  const Tensor bags =
      sample_bags(context, graph.key_map(context, "users"), graph.key_map(context, "words"));
  print(context, "graph", graph.run(context, {bags})[0]);
}

// Takes one more step from the checkpoint, which changes its tensors.
void resume(const Context& context, const Archive& archive) {
  const Tensor table = parameter(context, archive.tensor(context, "table"));
  const Tensor weight = parameter(context, archive.tensor(context, "weight"));
  const Optimizer optimizer = adam(context, table, weight);
  optimizer.load_state(context, archive, "adam.");
  train_step(context, table, weight, optimizer, 0);
  print(context, "resumed", weight);
}

void save_graph(const Context& context, const Graph& graph, const std::string& folder) {
  graph.save(context, folder + "/model.onnx");
  graph.save(context, folder + "/external.onnx", 0);
}

void train(const Context& context, const std::string& folder) {
  const KeyMap users(context, STW_KEYS_INTEGER, 0);
  users.add(context, user_ids(context, kUsers));
  const KeyMap words(context, STW_KEYS_STRING, 5);
  words.add(context, strings(context, kWords));
  const Tensor table =
      parameter(context, random_uniform(context, STW_F32, {kUsers, kWidth}, -1, 1));
  const Tensor weight =
      parameter(context, random_uniform(context, STW_F32, {kClasses, kWidth}, -1, 1));
  const Optimizer optimizer = adam(context, table, weight);
  for (int64_t step = 1; step <= 3; ++step) train_step(context, table, weight, optimizer, step);

  const Archive archive(context);
  archive.set_tensor(context, "table", table);
  archive.set_tensor(context, "weight", weight);
  archive.set_tensor(context, "f16", cast(context, table, STW_F16));
  archive.set_tensor(context, "bf16", cast(context, table, STW_BF16));
  archive.set_tensor(context, "8-bit", quantize_rows(context, table, 8));
  archive.set_tensor(context, "4-bit", quantize_rows(context, table, 4));
  users.save(context, archive, "users.");
  words.save(context, archive, "words.");
  optimizer.save_state(context, archive, "adam.");
  archive.save(context, folder + "/model.safetensors");
  predict_from(context, archive);

  const Archive arrays(context);
  arrays.set_tensor(context, "weight", weight);
  for (const char* name : {"/weight.npy", "/weight.npz"}) arrays.save(context, folder + name);
  print(context, "weight", weight);

  const Tensor bags = sample_bags(context, users, words);
  Capture capture(context);
  capture.input("bags", bags);
  capture.parameter("table", table);
  capture.output("scores", scores(context, table, weight, bags));
  const Graph graph = capture.end();
  graph.set_key_map(context, "users", users);
  graph.set_key_map(context, "words", words);
  save_graph(context, graph, folder);
  predict_from(context, graph);

  resume(context, archive);
}

void copy(const Context& context, const std::string& from, const std::string& to) {
  for (const char* name : {"/model.safetensors", "/weight.npy", "/weight.npz"}) {
    Archive::load(context, from + name).save(context, to + name);
  }
  save_graph(context, Graph::load(context, from + "/model.onnx"), to);
}

void predict(const Context& context, const std::string& folder) {
  for (const auto open : {Archive::load, Archive::map}) {
    predict_from(context, open(context, folder + "/model.safetensors"));
    for (const char* name : {"/weight.npy", "/weight.npz"}) {
      const Archive arrays = open(context, folder + name);
      print(context, "weight", arrays.tensor(context, arrays.tensor_names().at(0)));
    }
  }
  for (const auto open : {Graph::load, Graph::map}) {
    for (const char* name : {"/model.onnx", "/external.onnx"}) {
      predict_from(context, open(context, folder + name));
    }
  }
  resume(context, Archive::load(context, folder + "/model.safetensors"));
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const Context context;
  context.check(stw_set_num_threads(context.get(), 2));
  if (words.size() == 2 && words[0] == "train") {
    train(context, words[1]);
  } else if (words.size() == 3 && words[0] == "copy") {
    copy(context, words[1], words[2]);
  } else if (words.size() == 2 && words[0] == "predict") {
    predict(context, words[1]);
  } else {
    throw std::invalid_argument("usage: exchange train FOLDER | copy FROM TO | predict FOLDER");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
