#include <algorithm>

#include "models/classifier/prediction.hpp"
#include "ops/operands.hpp"

namespace stw::models::classifier {
namespace {

struct Tally {
  int64_t given = 0, answered = 0, both = 0;
};

double share(double part, int64_t whole) {
  return whole == 0 ? 0 : part / static_cast<double>(whole);
}

}  // namespace

Tensor evaluate(const Parameters& model, const text::Texts& texts, const GivenLabels& labels) {
  const LabelSets right = labels.find(model.labels);
  const Tensor answers = predict(model, texts, 0, 0, 0)[0];
  const int64_t columns = answers.shape()[1], known = model.labels.rows();
  Vector<Tally> by_label(static_cast<size_t>(known));
  int64_t unknown = 0, exact = 0;
  for (int64_t text = 0; text < texts.count(); ++text) {
    const LabelSet given = right[text];
    if (!given.empty() && given.back() >= known) {
      ++unknown;
      by_label.resize(std::max<size_t>(by_label.size(), given.back() + 1));
    }
    for (const int32_t label : given) ++by_label[label].given;
    int64_t answered = 0, both = 0;
    for (const int64_t label : std::span(answers.data<int64_t>() + text * columns, columns)) {
      if (label < 0) break;
      const int64_t is_right = std::binary_search(given.begin(), given.end(), label) ? 1 : 0;
      ++answered;
      ++by_label[label].answered;
      both += is_right;
      by_label[label].both += is_right;
    }
    exact += both == answered && both == std::ssize(given) ? 1 : 0;
  }

  Tally all;
  double f1_sum = 0;
  int64_t used = 0;
  for (const auto [given, answered, both] : by_label) {
    all = {all.given + given, all.answered + answered, all.both + both};
    f1_sum += share(2 * both, given + answered);
    used += given + answered > 0 ? 1 : 0;
  }
  const double figures[] = {static_cast<double>(texts.count()), static_cast<double>(unknown),
                            share(exact, texts.count()),        share(all.both, all.answered),
                            share(all.both, all.given),         share(f1_sum, used)};
  Context host;
  return ops::upload(host, STW_F64, {std::ssize(figures)}, figures);
}

}  // namespace stw::models::classifier
