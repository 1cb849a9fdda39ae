// Learns to label texts; see text_classifier.h, and fit.hpp for how ids are given and answered.
//
//   auto model = strewn::TextClassifier::fit(context, texts, labels);
//   std::vector<std::string> answers = model.predict(context, std::array{"where is my card?"});
//   model.save(context, "tickets.safetensors");
//
// `labels` has one id for each text or, for a multi-label model, a range of ids for each.
#pragma once

#include <string>
#include <vector>

#include "../text_classifier.h"
#include "fit.hpp"

namespace strewn {

// A 0 for `epochs` or `penalty` chooses it from the data.
struct TextClassifierOptions {
  int64_t seed = 0;
  int64_t epochs = 0;
  double penalty = 0;
  const Embedder* embedder = nullptr;  // whose static table to start from
};

struct TextClassifierFigures {
  int64_t texts, unknown;
  double accuracy, precision, recall, macro_f1;
};

// Labels as C takes them. `counts` is null for one label a text.
struct TextLabels {
  Keys ids;
  Tensor counts;
};

namespace detail {

inline TextLabels as_labels(const Context&, const TextLabels& labels) { return labels; }
inline TextLabels as_labels(const Context&, const Keys& labels) { return {labels, {}}; }
template <std::ranges::range Range>
TextLabels as_labels(const Context& context, const Range& labels) {
  using Entry = std::ranges::range_value_t<Range>;
  if constexpr (SingleId<Entry>) {
    return {as_ids(context, labels), {}};
  } else {
    std::vector<std::ranges::range_value_t<Entry>> all;
    std::vector<int64_t> counts;
    for (const auto& some : labels) {
      all.insert(all.end(), std::ranges::begin(some), std::ranges::end(some));
      counts.push_back(std::ranges::distance(some));
    }
    return {as_ids(context, all), tensor(context, {std::ssize(counts)}, counts)};
  }
}

// Calls `call(context, owner, texts and labels as five tensors, rest...)`.
void with_labelled(const Context& context, auto* call, auto* owner, const auto& texts,
                   const auto& labels, auto... rest) {
  const Texts bytes = as_texts(context, texts);
  const auto [ids, counts] = as_labels(context, labels);
  context.check(call(context.get(), owner, bytes.keys.get(), bytes.lengths.get(), ids.keys.get(),
                     ids.lengths.get(), counts.get(), rest...));
}

}  // namespace detail

class TextClassifier {
 public:
  // A fit in pieces: add the texts, advance it if there is progress to show, and finish.
  class Fit : public strewn::Fit {
   public:
    explicit Fit(const Context& context, const TextClassifierOptions& options = {}) {
      const stw_text_classifier_options raw{sizeof raw, options.seed, options.epochs,
                                            options.penalty};
      context.check(stw_text_classifier_begin_fit(
          context.get(), options.embedder ? options.embedder->get() : nullptr, &raw,
          handle_.output()));
    }
    void add(const Context& context, const auto& texts, const auto& labels) const {
      detail::with_labelled(context, stw_fit_add_texts, get(), texts, labels);
    }
    TextClassifier finish(const Context& context) const {
      return made(context, stw_text_classifier_finish_fit, get());
    }
  };

  static TextClassifier fit(const Context& context, const auto& texts, const auto& labels,
                            const TextClassifierOptions& options = {}) {
    const Fit fit(context, options);
    fit.add(context, texts, labels);
    return fit.finish(context);
  }
  static TextClassifier load(const Context& context, const std::string& path) {
    return made(context, stw_text_classifier_load, path.c_str());
  }
  static TextClassifier from_archive(const Context& context, const Archive& archive) {
    return made(context, stw_text_classifier_from_archive, archive.get());
  }

  stw_text_classifier* get() const noexcept { return handle_.get(); }
  bool is_multi_label() const { return stw_text_classifier_is_multi_label(get()) != 0; }
  int64_t label_count() const { return stw_text_classifier_label_count(get()); }

  template <class Label = std::string>
  std::vector<Label> labels(const Context& context) const {
    const auto [ids, lengths] = detail::results<2>(context, stw_text_classifier_labels, get());
    return detail::read_ids<Label>(context, {ids, lengths});
  }

  // Each text's label. A multi-label model answers through `top`.
  template <class Label = std::string>
  std::vector<Label> predict(const Context& context, const auto& texts) const {
    if (is_multi_label()) {
      throw Error(STW_ERROR_ARGUMENT, "text_classifier_predict", "model",
                  "a multi-label model has a list of labels for each text; call top");
    }
    std::vector<Label> best;
    for (auto& ranking : top<Label>(context, texts)) best.push_back(std::move(ranking.at(0).id));
    return best;
  }

  // Each text's `k` most probable labels. A `k` of 0 gives the model's answer, and -1 every label.
  template <class Label = std::string>
  std::vector<Ranking<Label>> top(const Context& context, const auto& texts, int64_t k = 0,
                                  double threshold = 0) const {
    const Texts bytes = detail::as_texts(context, texts);
    const auto found = detail::results<2>(context, stw_text_classifier_predict, get(),
                                          bytes.keys.get(), bytes.lengths.get(), k, threshold);
    // After the prediction, since another thread may have added labels before it.
    const std::vector<Label> names = labels<Label>(context);
    const auto places = read<int64_t>(context, found[0]);
    const auto probabilities = read<float>(context, found[1]);
    const int64_t columns = found[0].shape()[1];
    const int64_t base = context.index_base();
    std::vector<Ranking<Label>> rankings(found[0].shape()[0]);
    for (int64_t at = 0; at < std::ssize(places); ++at) {
      if (places[at] < base) continue;
      rankings[at / columns].push_back({names[places[at] - base], probabilities[at]});
    }
    return rankings;
  }

  void learn(const Context& context, const auto& texts, const auto& labels) const {
    detail::with_labelled(context, stw_text_classifier_learn, get(), texts, labels);
  }

  TextClassifierFigures evaluate(const Context& context, const auto& texts,
                                 const auto& labels) const {
    stw_tensor* out = nullptr;
    detail::with_labelled(context, stw_text_classifier_evaluate, get(), texts, labels, &out);
    const auto figures = read<double>(context, Tensor::adopt(out));
    return {.texts = static_cast<int64_t>(figures[STW_CLASSIFIER_TEXTS]),
            .unknown = static_cast<int64_t>(figures[STW_CLASSIFIER_UNKNOWN]),
            .accuracy = figures[STW_CLASSIFIER_ACCURACY],
            .precision = figures[STW_CLASSIFIER_PRECISION],
            .recall = figures[STW_CLASSIFIER_RECALL],
            .macro_f1 = figures[STW_CLASSIFIER_MACRO_F1]};
  }

  TextClassifier quantize(const Context& context, int64_t bits = 8) const {
    return made(context, stw_text_classifier_quantize, get(), bits);
  }
  void save(const Context& context, const std::string& path) const {
    context.check(stw_text_classifier_save(context.get(), get(), path.c_str()));
  }
  Archive to_archive(const Context& context) const {
    stw_archive* out = nullptr;
    context.check(stw_text_classifier_to_archive(context.get(), get(), &out));
    return Archive::adopt(out);
  }

 private:
  template <class Call, class... Arguments>
  static TextClassifier made(const Context& context, Call* call, Arguments... arguments) {
    TextClassifier out;
    context.check(call(context.get(), arguments..., out.handle_.output()));
    return out;
  }

  detail::Handle<stw_text_classifier, stw_text_classifier_retain, stw_text_classifier_release>
      handle_;
};

// The classifier's features, for a model of your own: the ids and the offsets.
std::array<Tensor, 2> hash_texts(const Context& context, const auto& texts, int64_t buckets,
                                 bool char_grams = false) {
  const Texts bytes = detail::as_texts(context, texts);
  return detail::results<2>(context, stw_hash_texts, bytes.keys.get(), bytes.lengths.get(), buckets,
                            char_grams);
}

}  // namespace strewn
