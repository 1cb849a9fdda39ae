#include "models/classifier/text_classifier.hpp"

#include <strewn/text_classifier.h>

#include "api/embedder.hpp"
#include "api/models.hpp"
#include "io/formats.hpp"
#include "models/classifier/fit.hpp"
#include "models/classifier/prediction.hpp"

namespace api = stw::api;
namespace classifier = stw::models::classifier;
using classifier::ClassifierFit;
using classifier::Parameters;

struct stw_text_classifier final : stw::Handle, classifier::TextClassifier {
  static constexpr auto kTag = stw::HandleTag::kTextClassifier;
  explicit stw_text_classifier(Parameters model) : Handle(kTag), TextClassifier(std::move(model)) {}
  static void destroy(stw_text_classifier* model) { delete model; }
};

namespace {

constexpr std::string_view kClassifierKind = "text classifier";

stw::Ref<stw_text_classifier> classifier_handle(Parameters model) {
  return stw::Ref<stw_text_classifier>::adopt(new stw_text_classifier(std::move(model)));
}

struct LabelledTexts {
  LabelledTexts(api::Arguments read, const stw_tensor* bytes, const stw_tensor* lengths,
                const stw_tensor* ids, const stw_tensor* id_lengths, const stw_tensor* counts)
      : texts(api::texts_of(read, bytes, lengths)),
        labels(api::ids_of(read, ids, id_lengths, "labels", "label_lengths"),
               api::column_of(read, counts, STW_I64, "label_counts"), texts.count()) {}

  stw::text::Texts texts;
  classifier::GivenLabels labels;
};

std::unique_ptr<ClassifierFit> new_classifier_fit(api::Arguments read, const stw_embedder* embedder,
                                                  const stw_text_classifier_options* options) {
  return std::make_unique<ClassifierFit>(
      read.options<classifier::Options>(options),
      embedder ? classifier::Embedding::copy_of(read.context(),
                                                *api::object(embedder, "embedder").object)
               : nullptr);
}

ClassifierFit& classifier_fit(stw_fit* fit) {
  return static_cast<ClassifierFit&>(api::fit_of(fit, kClassifierKind));
}

stw::Ref<stw_text_classifier> finished(ClassifierFit& fit) {
  fit.finish();
  return classifier_handle(fit.model());
}

}  // namespace

void stw_text_classifier_options_init(stw_text_classifier_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, classifier::Options());
}

stw_status stw_text_classifier_fit(stw_context* context, const stw_tensor* texts,
                                   const stw_tensor* lengths, const stw_tensor* labels,
                                   const stw_tensor* label_lengths, const stw_tensor* label_counts,
                                   const stw_embedder* embedder,
                                   const stw_text_classifier_options* options,
                                   stw_text_classifier** out) {
  return api::run(context, "text_classifier_fit", out, [&](api::Arguments read) {
    const LabelledTexts given(read, texts, lengths, labels, label_lengths, label_counts);
    const auto fit = new_classifier_fit(read, embedder, options);
    fit->add(given.texts, given.labels);
    return finished(*fit);
  });
}

stw_status stw_text_classifier_begin_fit(stw_context* context, const stw_embedder* embedder,
                                         const stw_text_classifier_options* options,
                                         stw_fit** out) {
  return api::run(context, "text_classifier_begin_fit", out, [&](api::Arguments read) {
    return stw::Ref<stw_fit>::adopt(
        new stw_fit(new_classifier_fit(read, embedder, options), kClassifierKind));
  });
}

stw_status stw_fit_add_texts(stw_context* context, stw_fit* fit, const stw_tensor* texts,
                             const stw_tensor* lengths, const stw_tensor* labels,
                             const stw_tensor* label_lengths, const stw_tensor* label_counts) {
  return api::run(context, "fit_add_texts", [&](api::Arguments read) {
    ClassifierFit& target = classifier_fit(fit);
    const LabelledTexts given(read, texts, lengths, labels, label_lengths, label_counts);
    target.add(given.texts, given.labels);
  });
}

stw_status stw_text_classifier_finish_fit(stw_context* context, stw_fit* fit,
                                          stw_text_classifier** out) {
  return api::run(context, "text_classifier_finish_fit", out,
                  [&](api::Arguments) { return finished(classifier_fit(fit)); });
}

void stw_text_classifier_retain(stw_text_classifier* model) { api::retain(model); }
void stw_text_classifier_release(stw_text_classifier* model) { api::release(model); }

stw_bool stw_text_classifier_is_multi_label(const stw_text_classifier* model) {
  return api::is_valid(model) && model->is_multi_label();
}

int64_t stw_text_classifier_label_count(const stw_text_classifier* model) {
  return api::is_valid(model) ? model->label_count() : 0;
}

stw_status stw_text_classifier_labels(stw_context* context, const stw_text_classifier* model,
                                      stw_tensor** labels, stw_tensor** lengths) {
  const api::Output outputs[] = {{labels, "labels"}, {lengths, "lengths", api::kOptional}};
  return api::run_operator(context, "text_classifier_labels", outputs, [&](api::Arguments) {
    return api::object(model, "model").read(*context, [](const Parameters& now) {
      return now.labels.to_tensors();
    });
  });
}

stw_status stw_text_classifier_predict(stw_context* context, const stw_text_classifier* model,
                                       const stw_tensor* texts, const stw_tensor* lengths,
                                       int64_t k, double threshold, stw_tensor** places,
                                       stw_tensor** probabilities) {
  const api::Output outputs[] = {{places, "places"},
                                 {probabilities, "probabilities", api::kOptional}};
  return api::run_operator(context, "text_classifier_predict", outputs, [&](api::Arguments read) {
    const stw_text_classifier& source = api::object(model, "model");
    const stw::text::Texts batch = api::texts_of(read, texts, lengths);
    return source.read(*context, [&](const Parameters& now) {
      return classifier::predict(now, batch, k, threshold, context->index_base);
    });
  });
}

stw_status stw_text_classifier_learn(stw_context* context, stw_text_classifier* model,
                                     const stw_tensor* texts, const stw_tensor* lengths,
                                     const stw_tensor* labels, const stw_tensor* label_lengths,
                                     const stw_tensor* label_counts) {
  return api::run(context, "text_classifier_learn", [&](api::Arguments read) {
    stw_text_classifier& target = api::object(model, "model");
    const LabelledTexts given(read, texts, lengths, labels, label_lengths, label_counts);
    target.learn(*context, given.texts, given.labels);
  });
}

stw_status stw_text_classifier_evaluate(stw_context* context, const stw_text_classifier* model,
                                        const stw_tensor* texts, const stw_tensor* lengths,
                                        const stw_tensor* labels, const stw_tensor* label_lengths,
                                        const stw_tensor* label_counts, stw_tensor** out) {
  return api::run(context, "text_classifier_evaluate", out, [&](api::Arguments read) {
    const stw_text_classifier& source = api::object(model, "model");
    const LabelledTexts given(read, texts, lengths, labels, label_lengths, label_counts);
    return source.read(*context, [&](const Parameters& now) {
      return classifier::evaluate(now, given.texts, given.labels);
    });
  });
}

stw_status stw_text_classifier_quantize(stw_context* context, const stw_text_classifier* model,
                                        int64_t bits, stw_text_classifier** out) {
  return api::run(context, "text_classifier_quantize", out, [&](api::Arguments) {
    return classifier_handle(quantized(api::object(model, "model").snapshot(*context), bits));
  });
}

stw_status stw_text_classifier_save(stw_context* context, const stw_text_classifier* model,
                                    const char* path) {
  return api::run(context, "text_classifier_save", [&](api::Arguments) {
    const stw::io::Archive archive = to_archive(api::object(model, "model").snapshot(*context));
    stw::io::save(archive, api::required(path, "path"));
  });
}

stw_status stw_text_classifier_load(stw_context* context, const char* path,
                                    stw_text_classifier** out) {
  return api::run(context, "text_classifier_load", out, [&](api::Arguments) {
    const stw::io::Archive archive = stw::io::map(api::required(path, "path"));
    return classifier_handle(classifier::read_parameters(archive, path));
  });
}

stw_status stw_text_classifier_to_archive(stw_context* context, const stw_text_classifier* model,
                                          stw_archive** out) {
  return api::run(context, "text_classifier_to_archive", out, [&](api::Arguments) {
    return stw::Ref<stw_archive>::adopt(
        new stw_archive(to_archive(api::object(model, "model").snapshot(*context))));
  });
}

stw_status stw_text_classifier_from_archive(stw_context* context, const stw_archive* archive,
                                            stw_text_classifier** out) {
  return api::run(context, "text_classifier_from_archive", out, [&](api::Arguments) {
    return classifier_handle(
        classifier::read_parameters(api::readable(*context, archive), "the archive"));
  });
}
