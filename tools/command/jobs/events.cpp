#include "jobs/events.hpp"

#include "columns.hpp"

namespace command {

void EventBatch::add(const Event& event) {
  users.add(event.user);
  items.add(event.item);
  if (event.rating) ratings.push_back(*event.rating);
  if (event.weight) weights.push_back(*event.weight);
  lines.push_back(event.line);
}

void EventBatch::clear() {
  users.clear();
  items.clear();
  ratings.clear();
  weights.clear();
  lines.clear();
}

void EventBatch::pass(
    const strewn::Context& context, const Input& input,
    const std::function<void(const strewn::Keys&, const strewn::Keys&, const strewn::Tensor&,
                             const strewn::Tensor&)>& call) const {
  const auto column = [&](const std::vector<double>& numbers) {
    return numbers.empty() ? strewn::Tensor() : strewn::borrow(context, {count()}, numbers);
  };
  try {
    call(users.keys(context), items.keys(context), column(ratings), column(weights));
  } catch (const strewn::Error& error) {
    input.refuse_row(error, lines);
  }
}

Role user_role(const Job& job) { return {"user", job.user, tools::user_names()}; }
Role item_role(const Job& job) { return {"item", job.item, tools::item_names()}; }

Roles event_roles(const Job& job, const strewn::Recommender* model) {
  const bool has_ratings = model != nullptr && model->has_ratings();
  if (has_ratings && (job.implicit || job.liked)) {
    throw std::runtime_error("the model is one of ratings, so it takes no --implicit or --liked");
  }
  Roles roles{user_role(job), item_role(job)};
  if (has_ratings || job.liked) {
    roles.push_back({"rating", job.rating, tools::rating_names()});
  } else if (!job.implicit) {
    roles.push_back({"rating", job.rating, tools::rating_names(), Role::Need::kOptional});
  }
  roles.push_back({"weight", job.weight, tools::weight_names(), Role::Need::kOptional});
  return roles;
}

int64_t read_events(Input& input, const Job& job, const std::function<void(const Event&)>& visit) {
  IdColumn users(input, "user"), items(input, "item");
  const std::optional<size_t> rating = input.find("rating"), weight = input.find("weight");
  int64_t rows = 0;
  bool any_counts = false;
  for (; input.rows().next_row(); ++rows) {
    Event event{.user = users.read(), .item = items.read(), .line = input.rows().line()};
    if (weight) event.weight = input.number(*weight, "weight");
    if (event.weight < 0 && weight) input.fail("the weight is below 0");
    if (job.liked && rating) {
      event.weight = input.number(*rating, "rating") >= *job.liked ? event.weight.value_or(1) : 0;
    } else if (rating) {
      event.rating = input.number(*rating, "rating");
    }
    any_counts |= event.weight != 0;
    visit(event);
  }
  users.finish();
  items.finish();
  input.require_rows(rows);
  if (!any_counts && job.from.empty()) {
    throw std::runtime_error(input.name() + (job.liked ? " has no rating as high as --liked"
                                                       : " has no weight above 0"));
  }
  return rows;
}

}  // namespace command
