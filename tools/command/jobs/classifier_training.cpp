#include "jobs/hold_out.hpp"
#include "jobs/labelled_texts.hpp"
#include "jobs/progress.hpp"
#include "jobs/scoreboard.hpp"
#include "jobs/training.hpp"
#include "tables/spool.hpp"
#include "unicode.hpp"

namespace command {
namespace {

using strewn::Context, strewn::TextClassifier;
using LabelNumbers = std::span<const int32_t>;

class HeldOutTexts {
 public:
  int64_t count() const { return std::ssize(sizes_); }

  void add(std::string_view text, LabelNumbers labels) {
    texts_.append(text);
    labels_.insert(labels_.end(), labels.begin(), labels.end());
    sizes_.emplace_back(text.size(), labels.size());
  }

  Report measure(Scoreboard board) {
    std::string_view texts = texts_.map();
    LabelNumbers labels = labels_;
    for (const auto& [bytes, count] : sizes_) {
      board.add(texts.substr(0, bytes), labels.first(count));
      texts.remove_prefix(bytes);
      labels = labels.subspan(count);
    }
    return board.finish();
  }

 private:
  Spool texts_;
  std::vector<int32_t> labels_;
  std::vector<std::pair<uint32_t, uint32_t>> sizes_;
};

LabelSet labels_of(const Context& context, const TextClassifier& model) {
  LabelSet labels{.is_multi = model.is_multi_label()};
  for (const std::string& name : model.labels(context)) labels.spellings.add_exact(name);
  return labels;
}

TextClassifier::Fit begin_classifier(const Context& context, const Job& job) {
  std::optional<strewn::Embedder> embedder;
  if (!job.embedder.empty()) embedder = strewn::Embedder::load(context, job.embedder);
  return TextClassifier::Fit(context, {.seed = job.seed,
                                       .epochs = job.epochs,
                                       .penalty = job.penalty,
                                       .embedder = embedder ? &*embedder : nullptr});
}

Report measure_texts(const Context& context, const Job& job, const TextClassifier& model,
                     Input& input) {
  LabelSet labels = labels_of(context, model);
  Scoreboard board(context, model, labels);
  Progress progress("measuring");
  read_labelled_texts(input, job, labels, [&](std::string_view text, LabelNumbers numbers) {
    board.add(text, numbers);
    progress.show(input);
  });
  return board.finish();
}

}  // namespace

Trained train_classifier(const Context& context, const Job& job, Input& input,
                         const TextClassifier* earlier) {
  std::optional<Input> test;
  if (!job.test.empty()) test.emplace(job.test, job.input, labelled_text_roles(job));
  std::optional<TextClassifier::Fit> fit;
  if (!earlier) fit = begin_classifier(context, job);

  LabelSet labels = earlier ? labels_of(context, *earlier) : LabelSet();
  TextBatch batch;
  HeldOutTexts held_out;
  Progress progress(earlier ? "learning" : "reading ");
  std::vector<int64_t> lines;  // of each label in the batch
  const auto hand_over = [&] {
    try {
      const strewn::Texts texts = batch.texts.keys(context);
      if (fit) fit->add(context, texts, labels.of(context, batch));
      if (earlier) earlier->learn(context, texts, labels.of(context, batch));
    } catch (const strewn::Error& error) {
      if (error.argument() != "labels") throw;
      input.refuse_row(error, lines);
    }
    batch.clear();
    lines.clear();
    progress.show(input);
  };
  const int64_t rows =
      read_labelled_texts(input, job, labels, [&](std::string_view text, LabelNumbers numbers) {
        if (is_held_out(job, text)) return held_out.add(text, numbers);
        if (is_full(batch.texts, fit ? kBatchRows : kLearningBatchRows)) hand_over();
        batch.add(text, numbers);
        lines.insert(lines.end(), numbers.size(), input.rows().line());
      });
  require_both_parts(job, rows, held_out.count());
  if (fit && labels.is_multi == false && labels.spellings.count() == 1) {
    throw std::runtime_error("every row of " + input.name() + " has the label " +
                             tools::excerpt(labels.spellings.names()[0]) + "; two are needed");
  }
  hand_over();

  if (fit) run_to_end(context, *fit);
  TextClassifier model = fit ? fit->finish(context) : *earlier;
  if (job.bits != 0) model = model.quantize(context, job.bits);

  Trained trained{model, rows - held_out.count()};
  if (test) trained.report = measure_texts(context, job, model, *test);
  if (job.hold_out > 0) trained.report = held_out.measure({context, model, labels});
  return trained;
}

Report measure(const Context& context, const Job& job, const TextClassifier& model) {
  Input input(job.file, job.input, labelled_text_roles(job));
  return measure_texts(context, job, model, input);
}

}  // namespace command
