// Reads what users did with items.
#pragma once

#include <functional>

#include "jobs/job.hpp"
#include "jobs/strings.hpp"

namespace command {

struct Event {
  std::string user, item;
  std::optional<double> rating, weight;
  int64_t line;
};

struct EventBatch {
  Strings users, items;
  std::vector<double> ratings, weights;  // empty if the events have none
  std::vector<int64_t> lines;

  int64_t count() const { return users.count(); }
  void add(const Event& event);
  void clear();

  // Calls `call(users, items, ratings, weights)` with tensors. If the library refuses one of the
  // rows, the error names its line in `input`.
  void pass(const strewn::Context& context, const Input& input,
            const std::function<void(const strewn::Keys&, const strewn::Keys&,
                                     const strewn::Tensor&, const strewn::Tensor&)>& call) const;
};

Role user_role(const Job& job);
Role item_role(const Job& job);
// `model` is the one that the events are for, or null for a new one.
Roles event_roles(const Job& job, const strewn::Recommender* model);

// Calls `visit` with each row, and returns their number. With --liked, an event has no rating, and
// one below the mark has the weight 0.
int64_t read_events(Input& input, const Job& job, const std::function<void(const Event&)>& visit);

}  // namespace command
