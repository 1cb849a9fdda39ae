// Fits the library's Recommender to the likes, and saves it in the form that edge-recommender maps.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <future>

#include "command_line.hpp"
#include "fit_progress.hpp"
#include "ratings.hpp"
#include "replay.hpp"

namespace {

using edge::History;
using strewn::Context, strewn::Recommender, strewn::Tensor;

constexpr int64_t kMaxWidth = 256;  // a Recommender's

struct Likes {
  Likes(const std::vector<History>& histories, const std::vector<std::string>& ids) {
    for (int64_t user = 0; user < std::ssize(histories); ++user) {
      for (const edge::Feedback& feedback : histories[user]) {
        if (!feedback.liked) continue;
        users.push_back(user);
        items.emplace_back(ids[feedback.item]);
      }
    }
  }

  std::vector<int64_t> users;
  std::vector<std::string_view> items;
};

// It knows all of `ids` and no user, since a device should not hold other people's histories.
Recommender train(const Context& host, const Likes& likes, const std::vector<std::string>& ids,
                  const strewn::RecommenderOptions& options) {
  const Recommender::Fit fit(host, options);
  fit.add(host, likes.users, likes.items);
  examples::advance_to_end(host, fit);
  Recommender model = fit.finish(host);
  // Events of no weight bring in the items that nobody liked.
  model.learn(host, std::vector<int64_t>(ids.size(), -1), ids, {}, std::vector<float>(ids.size()));
  model.drop_users(host);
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

// The model, with the ids and titles beside it.
strewn::Archive model_file(const Context& host, const Recommender& model,
                           const edge::Ratings& ratings) {
  strewn::Archive file = model.to_archive(host);
  const Tensor ids = text_rows(host, ratings.ids);
  file.set_tensor(host, "ids", ids);
  if (!ratings.titles.empty()) file.set_tensor(host, "titles", text_rows(host, ratings.titles));
  // A checkpoint names items by their rows, and so suits only a model with the same ids.
  const std::string_view bytes(static_cast<const char*>(ids.data()), ids.size());
  const auto hash = static_cast<int64_t>(std::hash<std::string_view>()(bytes));
  file.set_tensor(host, "fingerprint", strewn::tensor(host, {2}, std::array{hash, ids.extent(0)}));
  return file;
}

struct Settings {
  edge::Source source;
  std::string model_path = "model.safetensors";
  strewn::RecommenderOptions options = {.width = 64};
  int64_t bits = 8, max_held_out = 200;
};

void run(const Settings& settings) {
  if (settings.bits != 8 && settings.bits != 4) throw std::runtime_error("--bits is 8 or 4");
  for (const std::string& input : {settings.source.path, settings.source.titles_path}) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, settings.model_path, missing)) {
      throw std::runtime_error("the model would overwrite " + input + "; choose another --model");
    }
  }
  edge::Ratings ratings = edge::read_ratings(settings.source);
  const int64_t users = std::ssize(ratings.histories);
  const int64_t every = std::max<int64_t>(5, users / settings.max_held_out);
  std::vector<History> training, held_out;
  for (int64_t user = 0; user < users; ++user) {
    (user % every == every - 1 ? held_out : training).push_back(std::move(ratings.histories[user]));
  }
  const Likes likes(training, ratings.ids);
  const edge::HitRate popular = edge::replay_most_popular(training, held_out, ratings.ids.size());
  if (likes.items.empty() || popular.trials == 0) {
    throw std::runtime_error("too few likes: both every fifth user and the others need some");
  }
  const Context host;
  const Recommender exact = train(host, likes, ratings.ids, settings.options);
  const strewn::Archive file = model_file(host, exact.quantize(host, settings.bits), ratings);
  file.save(host, settings.model_path);
  std::printf("%s: %zu items, from %zu users' %zu ratings of at least %g\n",
              settings.model_path.c_str(), ratings.ids.size(), training.size(), likes.items.size(),
              ratings.least_liked);

  std::printf("held out: %zu users, with %" PRId64 " likes\n", held_out.size(), popular.trials);
  // Each replay has one thread, as the device has.
  const auto launch = stw_num_threads() > 1 ? std::launch::async : std::launch::deferred;
  host.check(stw_set_num_threads(host.get(), 1));
  auto in_f32 = std::async(launch, edge::replay_on_device, model_file(host, exact, ratings),
                           std::span(held_out));
  const edge::HitRate quantized = edge::replay_on_device(file, held_out);
  std::printf("%.2f%% hit rate at 10 with %" PRId64 " bits, %.2f%% in f32, %.2f%% by popularity\n",
              quantized.percent(), settings.bits, in_f32.get().percent(), popular.percent());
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
  command.count("--width", settings.options.width, "The length of an item's vector", 1024);
  command.count("--bits", settings.bits, "8 or 4", 8);
  command.count("--epochs", settings.options.epochs, "Passes over the likes");
  command.count("--held-out", settings.max_held_out, "About how many users to test on, at most");
  return command.run(argc, argv, [&](const Context& context) {
    settings.options.seed = context.seed();
    if (settings.options.width > kMaxWidth) {
      std::fprintf(stderr, "note: the width is %" PRId64 ", the most that a model has\n",
                   kMaxWidth);
      settings.options.width = kMaxWidth;
    }
    run(settings);
  });
}
