#include "models/classifier/text_classifier.hpp"

#include <numeric>

#include "contract/random.h"
#include "models/classifier/fit.hpp"

namespace stw::models::classifier {

// It waits for a learner, whose reserved memory must stay unshared until it has been written.
Parameters TextClassifier::snapshot(Context& context) const {
  Access turn(context);
  turn.read(turn_).lock();
  return model_;
}

void TextClassifier::learn(Context& context, const text::Texts& texts, const GivenLabels& labels) {
  texts.check(0, texts.count());
  if (!model_.multi_label) labels.require_one_each();
  if (texts.count() == 0) return;
  Access turn(context);
  turn.write(turn_).lock();

  const GivenLabels::Numbered numbered = labels.number(model_.labels, model_.output.max_labels());
  Vector<LabelSet> sets;
  for (int64_t text = 0; text < texts.count(); ++text) sets.push_back(numbered.sets[text]);
  Examples examples;
  examples.add(model_.featurizer, texts.views(0, texts.count()), sets);
  Lesson lesson(model_, examples, model_.labels.rows() + numbered.added.size());
  examples.renumber(0, examples.count(), lesson.numbering());

  Solver solver(model_, examples, lesson);
  Vector<int32_t> order(sets.size());
  std::iota(order.begin(), order.end(), 0);
  const uint64_t key = stw_random_bits(model_.seed, model_.texts_seen);
  const float penalty = model_.penalty * 1;
  for (int pass = 0; pass < 4; ++pass) {
    shuffle(order, stw_random_bits(key, pass));
    solver.train(order, penalty);
  }
  solver.inform(0, examples.count(), model_.penalty);

  const auto exclusively = [&](const std::function<void()>& change) {
    Access access(context);
    access.write(state_).lock();
    change();
  };
  lesson.write_to(model_, numbered.added.list(), exclusively, [&] {
    model_.texts_seen += texts.count();
    for (const LabelSet set : sets) model_.always_answers &= !set.empty();
    label_count_ = model_.labels.rows();
  });
}

}  // namespace stw::models::classifier
