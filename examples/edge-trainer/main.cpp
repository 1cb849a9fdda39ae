// Trains the item vectors of edge-recommender to predict each like from the likes before it.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>

#include "command_line.hpp"
#include "progress_bar.hpp"
#include "ratings.hpp"
#include "replay.hpp"

namespace {

using edge::History;
using strewn::Context, strewn::Tensor;

constexpr int64_t kBatch = 256;
constexpr int64_t kRivals = 256;  // random items that stand for the whole table
constexpr int64_t kMemory = 24;   // how many earlier likes make a user's vector
constexpr float kGain = 0.3F;     // the weight of the latest
constexpr float kFading = 0.85F;

// Every like, one user after another.
struct Likes {
  explicit Likes(const std::vector<History>& histories) {
    for (const History& history : histories) {
      const int64_t first = std::ssize(items);
      for (const edge::Feedback& feedback : history) {
        if (!feedback.liked) continue;
        earlier.push_back(std::min(std::ssize(items) - first, kMemory));
        items.push_back(feedback.item);
      }
    }
  }

  std::vector<int64_t> items, earlier;
};

// For each of some likes, its item and a bag of the user's earlier ones, which fade with age.
struct Batch {
  Batch(const Likes& likes, std::span<const int64_t> chosen) {
    for (const int64_t like : chosen) {
      targets.push_back(likes.items[like]);
      offsets.push_back(std::ssize(ids));
      float weight = kGain;
      for (int64_t age = 1; age <= likes.earlier[like]; ++age, weight *= kFading) {
        ids.push_back(likes.items[like - age]);
        weights.push_back(weight);
      }
    }
  }

  std::vector<int64_t> targets, ids, offsets;
  std::vector<float> weights;
};

struct Model {
  // A user is `start` plus a fading sum of liked items, which is near to where the device's steps
  // of gradient descent lead. So no user needs a row.
  Tensor users(const Context& context, const Tensor& ids, const Tensor& offsets,
               const Tensor& weights) const {
    return strewn::add(
        context, strewn::embedding_bag(context, vectors, ids, offsets, weights, STW_REDUCE_SUM),
        start);
  }

  // Each user's score for their target, in column 0, and then for all the rivals.
  Tensor scores(const Context& context, const Tensor& users, const Tensor& targets,
                const Tensor& rivals) const {
    const Tensor own =
        strewn::row_dots(context, users, strewn::embedding(context, vectors, targets));
    const Tensor others =
        strewn::linear(context, users, strewn::embedding(context, vectors, rivals), {});
    return strewn::concat(context, {strewn::reshape(context, own, {-1, 1}), others}, 1);
  }

  Tensor vectors, start;
};

Model train(const Context& context, const Likes& likes, int64_t item_count, int64_t width,
            int64_t epochs) {
  const auto drawn = [&](const strewn::Shape& shape) {
    return strewn::parameter(context, strewn::random_normal(context, STW_F32, shape, 0, 0.01));
  };
  Model model = {drawn({item_count, width}), drawn({width})};
  auto options = strewn::optimizer_options(STW_ADAGRAD);
  options.learning_rate = 0.1;
  const strewn::Optimizer optimizer(context, {model.vectors, model.start}, options);
  const auto loss_of = [&](const Tensor& ids, const Tensor& offsets, const Tensor& weights,
                           const Tensor& targets, const Tensor& labels) {
    const Tensor users = model.users(context, ids, offsets, weights);
    const Tensor rivals = strewn::random_integers(context, STW_I64, {kRivals}, 0, item_count);
    return strewn::cross_entropy(context, model.scores(context, users, targets, rivals), labels,
                                 {});
  };
  strewn::TrainingStep train_on(context, optimizer, loss_of);
  const auto list = [&](const auto& values) {
    return strewn::tensor(context, {std::ssize(values)}, values);
  };

  const int64_t count = std::ssize(likes.items);
  tools::ProgressBar bar("training", epochs * ((count + kBatch - 1) / kBatch));
  for (int64_t epoch = 0, step = 0; epoch < epochs; ++epoch) {
    const auto order =
        strewn::read<int64_t>(context, strewn::random_permutation(context, STW_I64, count));
    for (int64_t first = 0; first < count; first += kBatch) {
      const int64_t size = std::min(kBatch, count - first);
      const Batch batch(likes, std::span(order).subspan(first, size));
      const Tensor loss = train_on(list(batch.ids), list(batch.offsets), list(batch.weights),
                                   list(batch.targets), strewn::full(context, STW_I64, {size}, 0));
      if (bar.is_due(++step)) bar.draw(step, strewn::item<double>(context, loss));
    }
  }
  return model;
}

// A row of bytes for each, padded with zeros.
Tensor text_rows(const Context& context, const std::vector<std::string>& texts) {
  const size_t width = std::ranges::max(texts, {}, &std::string::size).size();
  std::vector<uint8_t> bytes(texts.size() * width);
  for (size_t row = 0; row < texts.size(); ++row) {
    std::ranges::copy(texts[row], bytes.data() + row * width);
  }
  return strewn::tensor(context, {std::ssize(texts), static_cast<int64_t>(width)}, bytes);
}

struct Settings {
  edge::Source source;
  std::string model_path = "model.safetensors";
  int64_t width = 64, bits = 8, epochs = 10, most_held_out = 200;
};

void run(const Context& context, const Settings& settings) {
  if (settings.bits != 8 && settings.bits != 4) throw std::runtime_error("--bits is 8 or 4");
  for (const std::string& input : {settings.source.path, settings.source.titles_path}) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, settings.model_path, missing)) {
      throw std::runtime_error("the model would overwrite " + input + "; choose another --model");
    }
  }
  edge::Ratings ratings = edge::read_ratings(settings.source);
  const int64_t users = std::ssize(ratings.histories);
  const int64_t every = std::max<int64_t>(5, users / settings.most_held_out);
  std::vector<History> training, held_out;
  for (int64_t user = 0; user < users; ++user) {
    (user % every == every - 1 ? held_out : training).push_back(std::move(ratings.histories[user]));
  }
  const Likes likes(training);
  const edge::HitRate popular = edge::replay_most_popular(training, held_out, ratings.ids.size());
  if (likes.items.empty() || popular.trials == 0) {
    throw std::runtime_error("too few likes: both every fifth user and the others need some");
  }
  const Model model =
      train(context, likes, std::ssize(ratings.ids), settings.width, settings.epochs);

  const Context host;
  const Tensor vectors = strewn::transfer(host, model.vectors);
  const strewn::Archive archive(host);
  archive.set_tensor(host, "start", strewn::transfer(host, model.start));
  archive.set_tensor(host, "ids", text_rows(host, ratings.ids));
  if (!ratings.titles.empty()) archive.set_tensor(host, "titles", text_rows(host, ratings.titles));
  archive.set_tensor(host, "vectors", strewn::quantize_rows(host, vectors, settings.bits));
  archive.save(host, settings.model_path);
  std::printf("%s: %zu items, from %zu users' %zu ratings of at least %g\n",
              settings.model_path.c_str(), ratings.ids.size(), training.size(), likes.items.size(),
              ratings.least_liked);

  std::printf("held out: %zu users, with %" PRId64 " likes\n", held_out.size(), popular.trials);
  const edge::HitRate packed = edge::replay_on_device(archive, held_out);
  archive.set_tensor(host, "vectors", vectors);
  std::printf("%.2f%% hit rate at 10 with %" PRId64 " bits, %.2f%% in f32, %.2f%% by popularity\n",
              packed.percent(), settings.bits, edge::replay_on_device(archive, held_out).percent(),
              popular.percent());
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  edge::Source& source = settings.source;
  examples::CommandLine command("Trains and quantises a model for edge-recommender.");
  command.path("ratings", source.path, "A CSV or TSV file with a header", true);
  command.path("--model", settings.model_path, "The file to write");
  command.path("--titles", source.titles_path, "A table with the items' ids and a title column");
  command.path("--user", source.user, "The column of users, if it has no usual name");
  command.path("--item", source.item, "Likewise, of items");
  command.path("--rating", source.rating, "Likewise, of ratings");
  command.path("--time", source.time, "Likewise, of times");
  command.path("--liked", source.least_liked, "The least rating of a like; the mean by default");
  command.flag("--literal-quotes", source.literal_quotes, "Quotation marks are plain text");
  command.count("--width", settings.width, "The length of an item's vector", 1024);
  command.count("--bits", settings.bits, "8 or 4", 8);
  command.count("--epochs", settings.epochs, "Passes over the likes");
  command.count("--held-out", settings.most_held_out, "About how many users to test on, at most");
  return command.run(argc, argv, [&](const Context& context) { run(context, settings); });
}
