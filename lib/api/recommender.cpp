#include <strewn/recommender.h>

#include "api/models.hpp"
#include "io/formats.hpp"
#include "models/recommender/recommender.hpp"
#include "models/recommender/training.hpp"

namespace api = stw::api;
namespace recommender = stw::models::recommender;
using recommender::State;

struct stw_recommender final : stw::Handle, recommender::Recommender {
  static constexpr auto kTag = stw::HandleTag::kRecommender;
  static stw::Ref<stw_recommender> of(State state) {
    return stw::Ref<stw_recommender>::adopt(new stw_recommender(std::move(state)));
  }
  static void destroy(stw_recommender* model) { delete model; }

 private:
  explicit stw_recommender(State state) : Handle(kTag), Recommender(std::move(state)) {}
};

namespace {

using stw::models::Ids;

constexpr std::string_view kRecommender = "recommender";

// The fields after `struct_size`.
struct RecommenderSettings {
  int64_t seed = 0, width = 0, epochs = 0;
  double penalty = 0;
};

stw_recommender_options settings_of(api::Arguments read, const stw_recommender_options* options) {
  const auto [seed, width, epochs, penalty] = read.options<RecommenderSettings>(options);
  return {.seed = seed, .width = width, .epochs = epochs, .penalty = penalty};
}

recommender::Training& recommender_training(stw_fit* fit) {
  return static_cast<recommender::Training&>(api::fit_of(fit, kRecommender));
}

Ids users_of(api::Arguments read, const stw_tensor* users, const stw_tensor* lengths) {
  return api::ids_of(read, users, lengths, "users", "user_lengths");
}

Ids items_of(api::Arguments read, const stw_tensor* items, const stw_tensor* lengths) {
  return api::ids_of(read, items, lengths, "items", "item_lengths");
}

std::optional<Ids> candidates_of(api::Arguments read, const stw_tensor* candidates,
                                 const stw_tensor* lengths) {
  if (!candidates) return {};
  return api::ids_of(read, candidates, lengths, "candidates", "candidate_lengths");
}

recommender::Feedback feedback_of(api::Arguments read, const stw_tensor* items,
                                  const stw_tensor* lengths, const stw_tensor* ratings,
                                  const stw_tensor* weights) {
  return {items_of(read, items, lengths), api::column_of(read, ratings, STW_F32, "ratings"),
          api::column_of(read, weights, STW_F32, "weights")};
}

recommender::Events events_of(api::Arguments read, const stw_tensor* users,
                              const stw_tensor* user_lengths, const stw_tensor* items,
                              const stw_tensor* item_lengths, const stw_tensor* ratings,
                              const stw_tensor* weights) {
  return {users_of(read, users, user_lengths),
          feedback_of(read, items, item_lengths, ratings, weights)};
}

recommender::Features features_of(api::Arguments read, stw_side side, const stw_tensor* ids,
                                  const stw_tensor* id_lengths, const stw_tensor* features,
                                  const stw_tensor* feature_lengths) {
  return {side, api::ids_of(read, ids, id_lengths, "ids", "id_lengths"),
          api::ids_of(read, features, feature_lengths, "features", "feature_lengths")};
}

// Calls `use(state)`. A call of many rows works on a snapshot, so that learning need not wait for
// it.
template <class Use>
auto with_state(stw_context* context, const stw_recommender* handle, int64_t rows, const Use& use) {
  constexpr int64_t kMaxRowsUnderLock = 1024;
  const stw_recommender& model = api::object(handle, "model");
  return rows > kMaxRowsUnderLock ? use(model.snapshot(*context)) : model.read(*context, use);
}

}  // namespace

void stw_recommender_options_init(stw_recommender_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, RecommenderSettings());
}

stw_status stw_recommender_fit(stw_context* context, const stw_tensor* users,
                               const stw_tensor* user_lengths, const stw_tensor* items,
                               const stw_tensor* item_lengths, const stw_tensor* ratings,
                               const stw_tensor* weights, const stw_recommender_options* options,
                               stw_recommender** out) {
  return api::run(context, "recommender_fit", out, [&](api::Arguments read) {
    recommender::Training training(settings_of(read, options));
    training.add(events_of(read, users, user_lengths, items, item_lengths, ratings, weights));
    return stw_recommender::of(training.result());
  });
}

stw_status stw_recommender_begin_fit(stw_context* context, const stw_recommender_options* options,
                                     stw_fit** out) {
  return api::run(context, "recommender_begin_fit", out, [&](api::Arguments read) {
    auto training = std::make_unique<recommender::Training>(settings_of(read, options));
    return stw::Ref<stw_fit>::adopt(new stw_fit(std::move(training), kRecommender));
  });
}

stw_status stw_fit_add_events(stw_context* context, stw_fit* fit, const stw_tensor* users,
                              const stw_tensor* user_lengths, const stw_tensor* items,
                              const stw_tensor* item_lengths, const stw_tensor* ratings,
                              const stw_tensor* weights) {
  return api::run(context, "fit_add_events", [&](api::Arguments read) {
    recommender_training(fit).add(
        events_of(read, users, user_lengths, items, item_lengths, ratings, weights));
  });
}

stw_status stw_fit_add_features(stw_context* context, stw_fit* fit, stw_side side,
                                const stw_tensor* ids, const stw_tensor* id_lengths,
                                const stw_tensor* features, const stw_tensor* feature_lengths) {
  return api::run(context, "fit_add_features", [&](api::Arguments read) {
    recommender_training(fit).add(
        features_of(read, side, ids, id_lengths, features, feature_lengths));
  });
}

stw_status stw_recommender_finish_fit(stw_context* context, stw_fit* fit, stw_recommender** out) {
  return api::run(context, "recommender_finish_fit", out, [&](api::Arguments) {
    return stw_recommender::of(recommender_training(fit).result());
  });
}

void stw_recommender_retain(stw_recommender* model) { api::retain(model); }
void stw_recommender_release(stw_recommender* model) { api::release(model); }

stw_bool stw_recommender_has_ratings(const stw_recommender* model) {
  return api::is_valid(model) && model->has_ratings();
}

int64_t stw_recommender_count(const stw_recommender* model, stw_side side) {
  return api::is_valid(model) && (side == STW_USERS || side == STW_ITEMS) ? model->count(side) : 0;
}

stw_status stw_recommender_ids(stw_context* context, const stw_recommender* model, stw_side side,
                               stw_tensor** ids, stw_tensor** lengths) {
  const api::Output outputs[] = {{ids, "ids"}, {lengths, "lengths"}};
  return api::run_operator(context, "recommender_ids", outputs, [&](api::Arguments) {
    recommender::require_side(side);
    return with_state(context, model, 0,
                      [&](const State& state) { return state.sides[side].ids.to_tensors(); });
  });
}

stw_status stw_recommender_contains(stw_context* context, const stw_recommender* model,
                                    stw_side side, const stw_tensor* ids, const stw_tensor* lengths,
                                    stw_tensor** out) {
  return api::run_operator(
      context, "recommender_contains", {{out, "out"}}, [&](api::Arguments read) {
        recommender::require_side(side);
        const Ids given = api::ids_of(read, ids, lengths, "ids", "lengths");
        stw::Tensor has = stw::Tensor::allocate(nullptr, STW_BOOL, {given.count()});
        std::ranges::transform(
            with_state(context, model, 0,
                       [&](const State& state) { return state.sides[side].ids.find(given); }),
            has.data<bool>(), [](int64_t row) { return row != stw::models::kMissing; });
        return has;
      });
}

stw_status stw_recommender_predict(stw_context* context, const stw_recommender* model,
                                   const stw_tensor* users, const stw_tensor* user_lengths,
                                   const stw_tensor* items, const stw_tensor* item_lengths,
                                   stw_tensor** out) {
  return api::run_operator(
      context, "recommender_predict", {{out, "out"}}, [&](api::Arguments read) {
        const Ids who = users_of(read, users, user_lengths),
                  what = items_of(read, items, item_lengths);
        // A pair is far less work than a list.
        return with_state(context, model, who.count() / 64,
                          [&](const State& state) { return predict(state, who, what); });
      });
}

stw_status stw_recommender_recommend(stw_context* context, const stw_recommender* model,
                                     const stw_tensor* users, const stw_tensor* user_lengths,
                                     const stw_tensor* candidates,
                                     const stw_tensor* candidate_lengths, int64_t k,
                                     stw_tensor** best, stw_tensor** best_lengths,
                                     stw_tensor** scores, stw_tensor** counts) {
  const api::Output outputs[] = {{best, "best"},
                                 {best_lengths, "best_lengths"},
                                 {scores, "scores", api::kOptional},
                                 {counts, "counts", api::kOptional}};
  return api::run_operator(context, "recommender_recommend", outputs, [&](api::Arguments read) {
    const Ids who = users_of(read, users, user_lengths);
    const std::optional<Ids> among = candidates_of(read, candidates, candidate_lengths);
    return with_state(context, model, who.count(), [&](const State& state) {
      return recommend(state, who, among ? &*among : nullptr, k);
    });
  });
}

stw_status stw_recommender_recommend_for(stw_context* context, const stw_recommender* model,
                                         const stw_tensor* items, const stw_tensor* item_lengths,
                                         const stw_tensor* ratings, const stw_tensor* weights,
                                         const stw_tensor* candidates,
                                         const stw_tensor* candidate_lengths, int64_t k,
                                         stw_tensor** best, stw_tensor** best_lengths,
                                         stw_tensor** scores) {
  const api::Output outputs[] = {
      {best, "best"}, {best_lengths, "best_lengths"}, {scores, "scores", api::kOptional}};
  return api::run_operator(context, "recommender_recommend_for", outputs, [&](api::Arguments read) {
    const recommender::Feedback feedback = feedback_of(read, items, item_lengths, ratings, weights);
    const std::optional<Ids> among = candidates_of(read, candidates, candidate_lengths);
    const recommender::Answer answer = with_state(context, model, 1, [&](const State& state) {
      return recommend_for(state, feedback, among ? &*among : nullptr, k);
    });
    return std::array{answer[0], answer[1], answer[2]};
  });
}

stw_status stw_recommender_similar(stw_context* context, const stw_recommender* model,
                                   const stw_tensor* items, const stw_tensor* item_lengths,
                                   int64_t k, stw_tensor** best, stw_tensor** best_lengths,
                                   stw_tensor** scores, stw_tensor** counts) {
  const api::Output outputs[] = {{best, "best"},
                                 {best_lengths, "best_lengths"},
                                 {scores, "scores", api::kOptional},
                                 {counts, "counts", api::kOptional}};
  return api::run_operator(context, "recommender_similar", outputs, [&](api::Arguments read) {
    const Ids what = items_of(read, items, item_lengths);
    return with_state(context, model, what.count(),
                      [&](const State& state) { return similar(state, what, k); });
  });
}

stw_status stw_recommender_learn(stw_context* context, stw_recommender* model,
                                 const stw_tensor* users, const stw_tensor* user_lengths,
                                 const stw_tensor* items, const stw_tensor* item_lengths,
                                 const stw_tensor* ratings, const stw_tensor* weights) {
  return api::run_operator(context, "recommender_learn", [&](api::Arguments read) {
    api::object(model, "model")
        .learn(*context,
               events_of(read, users, user_lengths, items, item_lengths, ratings, weights));
  });
}

stw_status stw_recommender_learn_features(stw_context* context, stw_recommender* model,
                                          stw_side side, const stw_tensor* ids,
                                          const stw_tensor* id_lengths, const stw_tensor* features,
                                          const stw_tensor* feature_lengths) {
  return api::run_operator(context, "recommender_learn_features", [&](api::Arguments read) {
    api::object(model, "model")
        .learn(*context, features_of(read, side, ids, id_lengths, features, feature_lengths));
  });
}

stw_status stw_recommender_forget(stw_context* context, stw_recommender* model,
                                  const stw_tensor* users, const stw_tensor* user_lengths) {
  return api::run_operator(context, "recommender_forget", [&](api::Arguments read) {
    api::object(model, "model").forget(*context, users_of(read, users, user_lengths));
  });
}

stw_status stw_recommender_drop_users(stw_context* context, stw_recommender* model) {
  return api::run_operator(context, "recommender_drop_users", [&](api::Arguments) {
    api::object(model, "model").drop_users(*context);
  });
}

stw_status stw_recommender_evaluate(stw_context* context, const stw_recommender* model,
                                    const stw_tensor* users, const stw_tensor* user_lengths,
                                    const stw_tensor* items, const stw_tensor* item_lengths,
                                    const stw_tensor* ratings, int64_t k, stw_tensor** out) {
  return api::run_operator(
      context, "recommender_evaluate", {{out, "out"}}, [&](api::Arguments read) {
        const auto events =
            events_of(read, users, user_lengths, items, item_lengths, ratings, nullptr);
        return with_state(context, model, events.count(),
                          [&](const State& state) { return evaluate(state, events, k); });
      });
}

stw_status stw_recommender_quantize(stw_context* context, const stw_recommender* model,
                                    int64_t bits, stw_recommender** out) {
  return api::run(context, "recommender_quantize", out, [&](api::Arguments) {
    return stw_recommender::of(api::object(model, "model").snapshot(*context).quantized(bits));
  });
}

stw_status stw_recommender_save(stw_context* context, const stw_recommender* model,
                                const char* path) {
  return api::run(context, "recommender_save", [&](api::Arguments) {
    stw::io::save(api::object(model, "model").snapshot(*context).to_archive(),
                  api::required(path, "path"));
  });
}

stw_status stw_recommender_load(stw_context* context, const char* path, stw_recommender** out) {
  return api::run(context, "recommender_load", out, [&](api::Arguments) {
    const stw::io::Archive archive = stw::io::map(api::required(path, "path"));
    return stw_recommender::of(State::from_archive(archive, path));
  });
}

stw_status stw_recommender_to_archive(stw_context* context, const stw_recommender* model,
                                      stw_archive** out) {
  return api::run(context, "recommender_to_archive", out, [&](api::Arguments) {
    return stw::Ref<stw_archive>::adopt(
        new stw_archive(api::object(model, "model").snapshot(*context).to_archive()));
  });
}

stw_status stw_recommender_from_archive(stw_context* context, const stw_archive* archive,
                                        stw_recommender** out) {
  return api::run(context, "recommender_from_archive", out, [&](api::Arguments) {
    return stw_recommender::of(
        State::from_archive(api::readable(*context, archive), "the archive"));
  });
}
