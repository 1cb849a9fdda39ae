// Learns what users like; see recommender.h, and fit.hpp for how ids are given and answered.
//
//   auto model = strewn::Recommender::fit(context, users, items);
//   std::vector<std::string> best = model.recommend(context, "ann", 10);
//   model.save(context, "shop.safetensors");
//
// `ratings`, `weights` and `candidates` may be left out, or given as {}.
#pragma once

#include <string>
#include <vector>

#include "../recommender.h"
#include "fit.hpp"

namespace strewn {

// A 0 for any but `seed` chooses it from the data.
struct RecommenderOptions {
  int64_t seed = 0;
  int64_t width = 0;
  int64_t epochs = 0;
  double penalty = 0;
};

// One that does not apply is NaN.
struct RecommenderFigures {
  int64_t users;
  double rmse, recall, ndcg;
  double baseline_rmse, popular_recall, popular_ndcg;
};

namespace detail {

// Calls `call(context, owner, users and items as four tensors, rest...)`.
void with_pairs(const Context& context, auto* call, auto* owner, const auto& users,
                const auto& items, auto... rest) {
  const Keys left = as_ids(context, users);
  const Keys right = as_ids(context, items);
  context.check(call(context.get(), owner, left.keys.get(), left.lengths.get(), right.keys.get(),
                     right.lengths.get(), rest...));
}

void with_features(const Context& context, auto* call, auto* owner, stw_side side, const auto& ids,
                   const auto& features) {
  const Keys left = as_ids(context, ids);
  const Keys right = as_ids(context, features);
  context.check(call(context.get(), owner, side, left.keys.get(), left.lengths.get(),
                     right.keys.get(), right.lengths.get()));
}

// From the ids, their lengths, the scores and the counts of lists that follow one another.
template <class Id>
std::vector<Ranking<Id>> read_rankings(const Context& context, const std::array<Tensor, 4>& lists) {
  std::vector<Id> ids = read_ids<Id>(context, {lists[0], lists[1]});
  const auto scores = read<float>(context, lists[2]);
  std::vector<Ranking<Id>> rankings;
  size_t at = 0;
  for (const int64_t count : read<int64_t>(context, lists[3])) {
    Ranking<Id>& ranking = rankings.emplace_back();
    for (; std::ssize(ranking) < count; ++at) ranking.push_back({std::move(ids[at]), scores[at]});
  }
  return rankings;
}

}  // namespace detail

class Recommender {
 public:
  // A fit in pieces: add events and features, advance it if there is progress to show, and finish.
  class Fit : public strewn::Fit {
   public:
    explicit Fit(const Context& context, const RecommenderOptions& options = {}) {
      const stw_recommender_options raw{sizeof raw, options.seed, options.width, options.epochs,
                                        options.penalty};
      context.check(stw_recommender_begin_fit(context.get(), &raw, handle_.output()));
    }
    template <class Ratings = Tensor, class Weights = Tensor>
    void add(const Context& context, const auto& users, const auto& items,
             const Ratings& ratings = {}, const Weights& weights = {}) const {
      detail::with_pairs(context, stw_fit_add_events, get(), users, items,
                         detail::as_numbers(context, ratings).get(),
                         detail::as_numbers(context, weights).get());
    }
    void add_features(const Context& context, stw_side side, const auto& ids,
                      const auto& features) const {
      detail::with_features(context, stw_fit_add_features, get(), side, ids, features);
    }
    Recommender finish(const Context& context) const {
      return made(context, stw_recommender_finish_fit, get());
    }
  };

  template <class Ratings = Tensor, class Weights = Tensor>
  static Recommender fit(const Context& context, const auto& users, const auto& items,
                         const Ratings& ratings = {}, const Weights& weights = {},
                         const RecommenderOptions& options = {}) {
    const Fit fit(context, options);
    fit.add(context, users, items, ratings, weights);
    return fit.finish(context);
  }
  static Recommender load(const Context& context, const std::string& path) {
    return made(context, stw_recommender_load, path.c_str());
  }
  static Recommender from_archive(const Context& context, const Archive& archive) {
    return made(context, stw_recommender_from_archive, archive.get());
  }

  stw_recommender* get() const noexcept { return handle_.get(); }
  bool has_ratings() const { return stw_recommender_has_ratings(get()) != 0; }
  int64_t count(stw_side side) const { return stw_recommender_count(get(), side); }

  template <class Id = std::string>
  std::vector<Id> ids(const Context& context, stw_side side) const {
    const auto [keys, lengths] = detail::results<2>(context, stw_recommender_ids, get(), side);
    return detail::read_ids<Id>(context, {keys, lengths});
  }
  std::vector<bool> contains(const Context& context, stw_side side, const auto& ids) const {
    const auto [keys, lengths] = detail::as_ids(context, ids);
    const auto found =
        read<uint8_t>(context, detail::results<1>(context, stw_recommender_contains, get(), side,
                                                  keys.get(), lengths.get())[0]);
    return {found.begin(), found.end()};
  }

  std::vector<float> predict(const Context& context, const auto& users, const auto& items) const {
    stw_tensor* out = nullptr;
    detail::with_pairs(context, stw_recommender_predict, get(), users, items, &out);
    return read<float>(context, Tensor::adopt(out));
  }

  // One user's `k` best items.
  template <class Item = std::string, class Candidates = Keys>
  std::vector<Item> recommend(const Context& context, const detail::SingleId auto& user, int64_t k,
                              const Candidates& candidates = {}) const {
    auto rankings = top<Item>(context, std::span(&user, 1), k, candidates);
    std::vector<Item> best;
    for (auto& item : rankings[0]) best.push_back(std::move(item.id));
    return best;
  }

  // The same for each of `users`, with the scores.
  template <class Item = std::string, class Candidates = Keys>
  std::vector<Ranking<Item>> top(const Context& context, const auto& users, int64_t k,
                                 const Candidates& candidates = {}) const {
    const Keys asked = detail::as_ids(context, users);
    const Keys among = detail::as_ids(context, candidates);
    return detail::read_rankings<Item>(
        context, detail::results<4>(context, stw_recommender_recommend, get(), asked.keys.get(),
                                    asked.lengths.get(), among.keys.get(), among.lengths.get(), k));
  }

  // For somebody new, who has `items`.
  template <class Item = std::string, class Candidates = Keys, class Ratings = Tensor,
            class Weights = Tensor>
  Ranking<Item> recommend_for(const Context& context, const auto& items, int64_t k,
                              const Candidates& candidates = {}, const Ratings& ratings = {},
                              const Weights& weights = {}) const {
    const Keys had = detail::as_ids(context, items);
    const Keys among = detail::as_ids(context, candidates);
    const auto [best, lengths, scores] = detail::results<3>(
        context, stw_recommender_recommend_for, get(), had.keys.get(), had.lengths.get(),
        detail::as_numbers(context, ratings).get(), detail::as_numbers(context, weights).get(),
        among.keys.get(), among.lengths.get(), k);
    const Tensor count = tensor(context, {1}, std::array{scores.size()});
    return detail::read_rankings<Item>(context, {best, lengths, scores, count})[0];
  }

  template <class Item = std::string>
  std::vector<Ranking<Item>> similar(const Context& context, const auto& items, int64_t k) const {
    const auto [keys, lengths] = detail::as_ids(context, items);
    return detail::read_rankings<Item>(
        context,
        detail::results<4>(context, stw_recommender_similar, get(), keys.get(), lengths.get(), k));
  }

  template <class Ratings = Tensor, class Weights = Tensor>
  void learn(const Context& context, const auto& users, const auto& items,
             const Ratings& ratings = {}, const Weights& weights = {}) const {
    detail::with_pairs(context, stw_recommender_learn, get(), users, items,
                       detail::as_numbers(context, ratings).get(),
                       detail::as_numbers(context, weights).get());
  }
  void learn_features(const Context& context, stw_side side, const auto& ids,
                      const auto& features) const {
    detail::with_features(context, stw_recommender_learn_features, get(), side, ids, features);
  }
  void forget(const Context& context, const auto& users) const {
    const auto [keys, lengths] = detail::as_ids(context, users);
    context.check(stw_recommender_forget(context.get(), get(), keys.get(), lengths.get()));
  }
  void drop_users(const Context& context) const {
    context.check(stw_recommender_drop_users(context.get(), get()));
  }

  template <class Ratings = Tensor>
  RecommenderFigures evaluate(const Context& context, const auto& users, const auto& items,
                              const Ratings& ratings = {}, int64_t k = 10) const {
    stw_tensor* out = nullptr;
    detail::with_pairs(context, stw_recommender_evaluate, get(), users, items,
                       detail::as_numbers(context, ratings).get(), k, &out);
    const auto figures = read<double>(context, Tensor::adopt(out));
    return {.users = static_cast<int64_t>(figures[STW_RECOMMENDER_USERS]),
            .rmse = figures[STW_RECOMMENDER_RMSE],
            .recall = figures[STW_RECOMMENDER_RECALL],
            .ndcg = figures[STW_RECOMMENDER_NDCG],
            .baseline_rmse = figures[STW_RECOMMENDER_BASELINE_RMSE],
            .popular_recall = figures[STW_RECOMMENDER_POPULAR_RECALL],
            .popular_ndcg = figures[STW_RECOMMENDER_POPULAR_NDCG]};
  }

  Recommender quantize(const Context& context, int64_t bits = 8) const {
    return made(context, stw_recommender_quantize, get(), bits);
  }
  void save(const Context& context, const std::string& path) const {
    context.check(stw_recommender_save(context.get(), get(), path.c_str()));
  }
  Archive to_archive(const Context& context) const {
    stw_archive* out = nullptr;
    context.check(stw_recommender_to_archive(context.get(), get(), &out));
    return Archive::adopt(out);
  }

 private:
  template <class Call, class... Arguments>
  static Recommender made(const Context& context, Call* call, Arguments... arguments) {
    Recommender out;
    context.check(call(context.get(), arguments..., out.handle_.output()));
    return out;
  }

  detail::Handle<stw_recommender, stw_recommender_retain, stw_recommender_release> handle_;
};

}  // namespace strewn
