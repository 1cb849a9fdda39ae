#include <algorithm>
#include <unordered_map>

#include "jobs/checks.hpp"
#include "jobs/events.hpp"
#include "jobs/features.hpp"
#include "jobs/progress.hpp"
#include "tables/guard.hpp"
#include "tables/output.hpp"
#include "text.hpp"
#include "unicode.hpp"

namespace command {
namespace {

// Of all the lists that one call makes.
constexpr int64_t kItemsAtATime = 1 << 14;

// As they are typed, or pasted from the output.
Names typed_ids(Names ids) {
  for (std::string& id : ids) id = std::string(unguarded(id));
  return ids;
}

Names ids_in(Input input, const std::string& role) {
  Names ids;
  IdColumn column(input, role);
  while (input.rows().next_row()) ids.push_back(column.read());
  column.finish();
  input.require_rows(std::ssize(ids));
  return ids;
}

Input open_items(const Job& job, const std::string& path, const Roles& others = {}) {
  const auto roles = [&](const Names& header) {
    Roles all = others;
    all.push_back(side_role(job, STW_ITEMS, header));
    return all;
  };
  return {path, side_format(job), roles, "its first line must name the columns; see --item"};
}

// A row for each item of a list, with its title if there is a table of them.
class Lists {
 public:
  // `owner` is the column that says whose list it is, or "" if there is only one list.
  Lists(const Job& job, const std::string& owner) : output_(job.output, job.format) {
    Names columns{"rank", "item", "score"};
    if (!owner.empty()) columns.insert(columns.begin(), owner);
    if (!job.titles.empty()) {
      read_titles(job);
      columns.emplace_back("title");
    }
    output_.set_columns(columns);
  }

  void write(const std::string& owner, const strewn::Ranking<>& ranking) {
    int64_t rank = 0;
    for (const auto& [item, score] : ranking) {
      if (!owner.empty()) output_.id(owner);
      output_.integer(++rank).id(item).number(score);
      if (!titles_.empty()) output_.text(titles_[item]);
      output_.end_row();
    }
  }

  Output& output() { return output_; }

 private:
  void read_titles(const Job& job) {
    Input input = open_items(job, job.titles, {{"title", {}, {"title", "name"}}});
    IdColumn items(input, "item");
    while (input.rows().next_row()) titles_[items.read()] = input.text(input.column("title"));
    input.require_rows(std::ssize(titles_));
  }

  Output output_;
  std::unordered_map<std::string, std::string> titles_;
};

class Recommendation {
 public:
  Recommendation(const strewn::Context& context, const Job& job, strewn::Recommender model)
      : context_(context), job_(job), model_(std::move(model)), k_(job.top > 0 ? job.top : 10) {
    if (job.candidates.empty()) return;
    const Names items = ids_in(open_items(job, job.candidates), "item");
    require_some(items, "candidates");
    candidates_ = strewn::strings(context, items);
  }

  void for_users() const {
    const Names users = job_.all ? model_.ids(context_, STW_USERS)
                        : job_.file.empty()
                            ? typed_ids(job_.users)
                            : ids_in({job_.file, job_.input, {user_role(job_)}}, "user");
    if (const Names lacking = lacked(STW_USERS, users); !lacking.empty()) {
      note(lack_message(lacking, "user") + "; a stranger gets the popular items");
    }
    Lists lists(job_, "user");
    Progress progress("recommending", !lists.output().is_terminal());
    const size_t step = std::max<int64_t>(1, kItemsAtATime / k_);
    for (size_t done = 0; done < users.size(); progress.show(1.0 * done / users.size())) {
      const auto some = std::span(users).subspan(done, std::min(step, users.size() - done));
      for (const auto& ranking : model_.top(context_, some, k_, candidates_)) {
        lists.write(users[done++], ranking);
      }
    }
    lists.output().finish();
  }

  void for_newcomer() const {
    const Names items = typed_ids(job_.has);
    require_some(items, "items");
    Lists lists(job_, "");
    lists.write("", model_.recommend_for(context_, items, k_, candidates_));
    lists.output().finish();
  }

  void for_items() const {
    const Names items = typed_ids(job_.similar);
    if (const Names lacking = lacked(STW_ITEMS, items); !lacking.empty()) {
      throw std::runtime_error(lack_message(lacking, "item"));
    }
    Lists lists(job_, "similar_to");
    const auto rankings = model_.similar(context_, items, k_);
    for (size_t at = 0; at < items.size(); ++at) lists.write(items[at], rankings[at]);
    lists.output().finish();
  }

 private:
  Names lacked(stw_side side, const Names& ids) const {
    const std::vector<bool> known = model_.contains(context_, side, ids);
    Names lacking;
    for (size_t at = 0; at < ids.size(); ++at) {
      if (!known[at]) lacking.push_back(ids[at]);
    }
    return lacking;
  }

  static std::string lack_message(const Names& ids, const std::string& kind) {
    return "the model lacks the " + kind + " " + tools::excerpt(ids[0]) +
           (ids.size() > 1 ? " and " + counted(std::ssize(ids) - 1, "other") : "");
  }

  void require_some(const Names& items, const std::string& what) const {
    const Names lacking = lacked(STW_ITEMS, items);
    if (lacking.empty()) return;
    const std::string message = lack_message(lacking, "item");
    if (lacking.size() == items.size())
      throw std::runtime_error(message + ", and no " + what + " are left");
    note(message + "; the other " + what + " are used");
  }

  const strewn::Context& context_;
  const Job& job_;
  strewn::Recommender model_;
  int64_t k_;
  strewn::Keys candidates_;
};

}  // namespace

void recommend(const strewn::Context& context, const Job& job) {
  require_safe_output(job);
  const ReadyMade model = load_ready_made(context, job.model);
  if (!std::holds_alternative<strewn::Recommender>(model)) {
    throw std::runtime_error(job.model + " is " + describe(model) + "; see `strewn predict`");
  }
  const std::array asked{!job.users.empty(), !job.file.empty(), job.all, !job.has.empty(),
                         !job.similar.empty()};
  if (std::ranges::count(asked, true) != 1) {
    throw std::runtime_error("give one of: users' ids, --users FILE, --all, --has and --similar");
  }
  const Recommendation recommendation(context, job, std::get<strewn::Recommender>(model));
  if (!job.has.empty()) return recommendation.for_newcomer();
  if (!job.similar.empty()) return recommendation.for_items();
  recommendation.for_users();
}

}  // namespace command
