#include "models/classifier/text_classifier.hpp"

#include <numeric>

#include "contract/random.h"
#include "models/classifier/shuffle.hpp"
#include "models/classifier/solver.hpp"

namespace stw::models::classifier {

// It waits for a learner, whose reserved memory must stay unshared until it has been written.
Parameters TextClassifier::snapshot(Context& context) const {
  Access turn(context);
  turn.read(turn_).lock();
  return model_;
}

void TextClassifier::learn(Context& context, const text::Texts& texts, const GivenLabels& labels) {
  constexpr uint64_t kPasses = 4;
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
  examples.close();
  const uint64_t key = stw_random_bits(model_.seed, model_.texts_seen);
  Rehearsal made_up = model_.samples.rehearsal(numbered.sets, model_.table.rows(), key);
  const int64_t label_count = model_.labels.rows() + numbered.added.size();
  Lesson lesson(model_, examples, label_count, &made_up);
  examples.renumber(0, examples.count(), lesson.numbering());
  for (size_t i = 0; i < made_up.labels.size(); ++i) {
    Entry* const entries = made_up.entries.data();
    examples.add_made_up(
        {{entries + made_up.bounds[i], entries + made_up.bounds[i + 1]}, {&made_up.labels[i], 1}});
  }

  Solver solver(model_, examples, lesson);
  Vector<int32_t> order(static_cast<size_t>(examples.count()));
  std::iota(order.begin(), order.end(), 0);
  for (uint64_t pass = 0; pass < kPasses; ++pass) {
    shuffle(order, stw_random_bits(~key, pass));
    solver.train(order, model_.penalty);
  }
  solver.inform(0, texts.count(), model_.penalty);

  lesson.write_to(model_, numbered.added.list(), [&](const std::function<void()>& change) {
    Access access(context);
    access.write(state_).lock();
    change();
    label_count_ = label_count;
  });
}

}  // namespace stw::models::classifier
