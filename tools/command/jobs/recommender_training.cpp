#include "jobs/events.hpp"
#include "jobs/features.hpp"
#include "jobs/hold_out.hpp"
#include "jobs/progress.hpp"
#include "jobs/training.hpp"
#include "unicode.hpp"

namespace command {
namespace {

using strewn::Context, strewn::Recommender;

// A low rating must not count as a liking unasked.
void require_no_ratings(const Input& input, const Job& job) {
  const std::optional<size_t> column = input.find("rating");
  if (!column || job.liked) return;
  throw std::runtime_error(input.name() + " has ratings in " +
                           tools::excerpt(input.column_name(*column)) +
                           ", but the model is one of implicit feedback; pass --liked with the "
                           "least rating that counts, or --implicit to count every row");
}

// An event of no weight is none that a model should have foreseen.
void add_to_test(EventBatch& test, const Event& event) {
  if (event.weight != 0) test.add(event);
}

Report measure_events(const Context& context, const Job& job, const Recommender& model,
                      const Input& input, const EventBatch& events) {
  if (events.count() == 0)
    throw std::runtime_error("no row to measure on has a weight or is liked");
  const int64_t k = job.top > 0 ? job.top : 10;
  strewn::RecommenderFigures found{};
  events.pass(context, input, [&](auto& users, auto& items, auto& ratings, auto&) {
    found = model.evaluate(context, users, items, ratings, k);
  });
  const std::string at = "@" + std::to_string(k);
  return {{{"events", events.count()}, {"users", found.users}},
          {{"rmse", found.rmse, found.baseline_rmse, "mean rating"},
           {"recall" + at, found.recall, found.popular_recall, "most popular"},
           {"ndcg" + at, found.ndcg, found.popular_ndcg, "most popular"}}};
}

Report measure_file(const Context& context, const Job& job, const Recommender& model,
                    const std::string& path) {
  Input input(path, job.input, event_roles(job, &model));
  if (!model.has_ratings()) require_no_ratings(input, job);
  EventBatch events;
  read_events(input, job, [&](const Event& event) { add_to_test(events, event); });
  return measure_events(context, job, model, input, events);
}

// A new model's fit, or an earlier model.
struct Learner {
  std::optional<Recommender::Fit> fit;
  const Recommender* earlier;

  void add(const Context& context, const Input& input, const EventBatch& events) const {
    events.pass(context, input, [&](const auto&... columns) {
      fit ? fit->add(context, columns...) : earlier->learn(context, columns...);
    });
  }

  void add(const Context& context, stw_side side, const Features& found) const {
    if (found.ids.count() == 0) return;
    const strewn::Keys ids = found.ids.keys(context), features = found.features.keys(context);
    fit ? fit->add_features(context, side, ids, features)
        : earlier->learn_features(context, side, ids, features);
  }
};

// Returns the number of rows that were not held out.
int64_t add_events(const Context& context, const Job& job, Input& input, const Learner& learner,
                   const std::array<Features, 2>& features, EventBatch& held_out) {
  std::array<bool, 2> is_described{};
  EventBatch batch;
  int64_t learned = 0;
  Progress progress(learner.fit ? "reading " : "learning");
  const auto hand_over = [&] {
    learner.add(context, input, batch);
    batch.clear();
    progress.show(input);
  };
  const int64_t rows = read_events(input, job, [&](const Event& event) {
    for (const stw_side side : {STW_USERS, STW_ITEMS}) {
      const auto& described = features[side].described;
      is_described[side] = is_described[side] || described.empty() ||
                           described.contains(side == STW_USERS ? event.user : event.item);
    }
    if (is_held_out(job, event.user, event.item)) return add_to_test(held_out, event);
    if (is_full(batch.users, learner.fit ? kBatchRows : kLearningBatchRows)) hand_over();
    batch.add(event);
    ++learned;
  });
  require_both_parts(job, rows, rows - learned);
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    if (is_described[side] || !learner.fit) continue;
    throw std::runtime_error(job.features[side].path + " describes none of the " +
                             (side == STW_USERS ? "users" : "items") + " in " + input.name());
  }
  hand_over();
  return learned;
}

}  // namespace

Trained train_recommender(const Context& context, const Job& job, Input* input,
                          const Recommender* earlier) {
  if (input && earlier && !earlier->has_ratings()) require_no_ratings(*input, job);
  Learner learner{.earlier = earlier};
  if (!earlier) {
    learner.fit.emplace(context,
                        strewn::RecommenderOptions{job.seed, job.width, job.epochs, job.penalty});
  }
  const std::array features{read_features(job, STW_USERS), read_features(job, STW_ITEMS)};
  for (const stw_side side : {STW_USERS, STW_ITEMS}) learner.add(context, side, features[side]);
  EventBatch held_out;
  const int64_t rows = input ? add_events(context, job, *input, learner, features, held_out) : 0;

  if (learner.fit) run_to_end(context, *learner.fit);
  Recommender model = earlier ? *earlier : learner.fit->finish(context);
  if (job.bits != 0) model = model.quantize(context, job.bits);

  Trained trained{model, rows};
  if (!job.test.empty()) trained.report = measure_file(context, job, model, job.test);
  if (input && job.hold_out > 0)
    trained.report = measure_events(context, job, model, *input, held_out);
  return trained;
}

Report measure(const Context& context, const Job& job, const Recommender& model) {
  return measure_file(context, job, model, job.file);
}

}  // namespace command
