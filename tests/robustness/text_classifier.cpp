// Every allocation and file request of a text classifier's life fails in turn.
#include <cstdlib>

#include "robustness/sweep.hpp"
#include "support/files.hpp"

namespace strewn::tests {
namespace {

class ClassifierSweep : public Fixture {
 public:
  using Model =
      detail::Handle<stw_text_classifier, stw_text_classifier_retain, stw_text_classifier_release>;

  static Model made_model(Attempt& attempt, auto function, auto... arguments) {
    Model model;
    attempt.call(function, arguments..., model.output());
    return model;
  }
  Bytes file_of(const Model& model) const {
    context.check(stw_text_classifier_save(context.get(), model.get(), path.c_str()));
    const std::string file = read_file(path);
    return {file.begin(), file.end()};
  }

  Texts texts = strings(context, std::array{"a cat", "Él"}),
        more = strings(context, std::array{"a dog"});
  Keys labels = strings(context, std::array{"pet", "word"}),
       added = strings(context, std::array{"new"});
  const stw_tensor* const none = nullptr;
  TemporaryFolder folder;
  std::string path = folder / "model.safetensors";
};

TEST_CASE_METHOD(ClassifierSweep, "fitting a classifier survives any lack of memory") {
  sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    return file_of(made_model(attempt, stw_text_classifier_fit, texts.keys.get(),
                              texts.lengths.get(), labels.keys.get(), labels.lengths.get(), none,
                              nullptr, nullptr));
  });
}

TEST_CASE_METHOD(ClassifierSweep,
                 "a fit that cannot spool its texts is as it was, and leaves no file") {
  const std::vector<std::string> large(40, "a cow" + std::string(1 << 20, ' ')), names(40, "large");
  const TextClassifier::Fit fit(context);
  fit.add(context, texts, labels);
  const char* const set = std::getenv("TMPDIR");
  const std::string usual = set ? set : "/tmp";
  setenv("TMPDIR", (folder / "absent").c_str(), 1);
  CHECK_THAT(REPORT_OF(fit.add(context, large, names)), Contains("cannot create a temporary file"));
  setenv("TMPDIR", (folder / "").c_str(), 1);
  fit.add(context, large, std::vector<std::string>(40, "pet"));
  setenv("TMPDIR", usual.c_str(), 1);
  CHECK(folder.names().empty());
  const TextClassifier model = fit.finish(context);
  CHECK(model.label_count() == 2);
  CHECK(text(model.to_archive(context).tensor(context, "texts_seen")) == "[42]");
}

TEST_CASE_METHOD(ClassifierSweep, "a fit that fails to take texts is as it was") {
  sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    const TextClassifier::Fit fit(context);
    fit.add(context, more, added);
    attempt.call(stw_fit_add_texts, fit.get(), texts.keys.get(), texts.lengths.get(),
                 labels.keys.get(), labels.lengths.get(), none);
    Model model;
    context.check(stw_text_classifier_finish_fit(context.get(), fit.get(), model.output()));
    return file_of(model);
  });
}

TEST_CASE_METHOD(ClassifierSweep,
                 "using a classifier survives any lack of memory, and any trouble with its files") {
  const std::string first = folder / "first.safetensors";
  TextClassifier::fit(context, texts, labels).save(context, first);
  sweep(GENERATE(any_lack_of_memory(), any_file_trouble()), [&](Attempt& attempt) {
    const Model mapped = made_model(attempt, stw_text_classifier_load, first.c_str());
    const Model small = made_model(attempt, stw_text_classifier_quantize, mapped.get(), 4);
    attempt.call(stw_text_classifier_learn, small.get(), more.keys.get(), more.lengths.get(),
                 added.keys.get(), added.lengths.get(), none);
    attempt.call(stw_text_classifier_save, small.get(), path.c_str());
    Bytes result = bytes(attempt.make<Tensor>(stw_text_classifier_evaluate, small.get(),
                                              texts.keys.get(), texts.lengths.get(),
                                              labels.keys.get(), labels.lengths.get(), none));
    const std::string file = read_file(path);
    result.insert(result.end(), file.begin(), file.end());
    return result;
  });
}

}  // namespace
}  // namespace strewn::tests
