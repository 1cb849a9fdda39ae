// The text classifier, on every platform. tests/models has its accuracy on real data.
#include <atomic>
#include <numeric>
#include <thread>

#include "runtime/topics.hpp"
#include "support/text_models.hpp"

namespace strewn::tests {
namespace {

using LabelLists = std::vector<Strings>;

// Probabilities are left out.
LabelLists names_in(const std::vector<Ranking<>>& rankings) {
  LabelLists lists;
  for (const Ranking<>& ranking : rankings) {
    Strings& names = lists.emplace_back();
    for (const auto& answer : ranking) names.push_back(answer.id);
  }
  return lists;
}

TEST_CASE_METHOD(ClassifierFixture, "hashed features never change") {
  const auto ids = [&](const std::string& one, bool char_grams = false) {
    return text(hash_texts(context, Strings{one}, 1000, char_grams)[0]);
  };
  CHECK(
      ids("Héllo wörld", true) ==
      "[415,298,311,422,195,65,939,837,543,155,986,10,358,648,150,264,339,257,189,642,929,823,121,"
      "824,957,909,46]");
  CHECK(ids("STRAßE, ﬁne—it’s “Ａ”") == ids("strasse , fine - it ' s \" a \""));
  CHECK(ids("he\u0301l\u00ADlo\u00A0wörld") == ids("Héllo wörld"));
  CHECK(ids("日本語") == ids("日 本 語"));
  CHECK(ids("한국어") != ids("한 국 어"));

  context.set_index_base(1);
  const auto [found, offsets] = hash_texts(context, Strings{"Héllo wörld", " ", "Héllo"}, 1000);
  CHECK(text(found) == "[416,649,151,416]");
  CHECK(text(offsets) == "[1,4,4]");
  CHECK_THAT(REPORT_OF(ids("\xFF")), Contains("texts[1] is not valid UTF-8"));
  CHECK_THAT(REPORT_OF(hash_texts(context, Strings{"a"}, 0)), Contains("buckets is 0"));
}

TEST_CASE_METHOD(ClassifierFixture, "a long word has all its pieces") {
  const int64_t length = GENERATE(1023, 1024, 5000);
  const Strings word = {std::string(length, 'x')};
  CHECK(hash_texts(context, word, 1000, true)[0].size() == 1 + 3 * length - 3);
}

TEST_CASE_METHOD(ClassifierFixture, "a classifier learns a few texts in any script") {
  const Strings texts = {"cheap pills", "встреча в полдень", "明天下雨", "ฝนตกพรุ่งนี้", ""};
  const std::vector<int64_t> labels = {7, -1, 30, 30, 7};
  const auto model = TextClassifier::fit(context, texts, labels);
  CHECK(model.labels<int64_t>(context) == std::vector<int64_t>{7, -1, 30});
  CHECK(model.predict<int64_t>(context, texts) == labels);
  CHECK(model.predict(context, Strings{"PILL", "Встречи", "下雨了"}) == Strings{"7", "-1", "30"});
  CHECK(model.predict(context, Strings{}).empty());
}

TEST_CASE_METHOD(ClassifierFixture, "answers are ranked, cut at k and the threshold, and padded") {
  const TextClassifier model = fit(Topics(0, 4, 30));
  const Strings one = Topics(2, 3, 1, 9).texts;
  const Ranking<> all = model.top(context, one, -1)[0];
  REQUIRE(all.size() == 4);
  CHECK(all[0].id == "topic 2");
  CHECK(std::ranges::is_sorted(all, std::greater(), &Scored<>::score));
  CHECK(all[0].score + all[1].score + all[2].score + all[3].score == Approx(1));
  CHECK(model.top(context, one, 9)[0].size() == 4);
  CHECK(names_in(model.top(context, one, 2))[0] == Strings{all[0].id, all[1].id});

  context.set_index_base(1);
  const Texts batch = strings(context, one);
  stw_tensor *places = nullptr, *probabilities = nullptr;
  context.check(stw_text_classifier_predict(context.get(), model.get(), batch.keys.get(),
                                            batch.lengths.get(), 3, 0.5, &places, &probabilities));
  CHECK(text(Tensor::adopt(places)) == "[[3,-1,-1]]");
  CHECK(values(Tensor::adopt(probabilities)) == Values{all[0].score, 0, 0});
  CHECK_THAT(REPORT_OF(model.top(context, one, -2)), Contains("k is -2"));
  CHECK_THAT(REPORT_OF(model.top(context, one, 1, 1.5)), Contains("threshold is 1.5"));
}

TEST_CASE_METHOD(ClassifierFixture, "a multi-label model answers with all that apply") {
  const Strings texts = {"red", "round", "red round", "nothing", "round red ball", "plain box"};
  const LabelLists labels = {{"colour"}, {"shape", "shape"},  {"colour", "shape"},
                             {},         {"shape", "colour"}, {}};
  const auto model = TextClassifier::fit(context, texts, labels);
  CHECK(model.is_multi_label());
  CHECK(model.evaluate(context, texts, labels).accuracy == 1);

  const auto figures = model.evaluate(context, Strings{"red", "red round", "nothing"},
                                      LabelLists{{"colour"}, {"shape", "size"}, {}});
  CHECK(figures.texts == 3);
  CHECK(figures.unknown == 1);
  CHECK(figures.accuracy == Approx(2.0 / 3));
  CHECK(figures.precision == Approx(2.0 / 3));
  CHECK(figures.recall == Approx(2.0 / 3));
  CHECK(figures.macro_f1 == Approx((2.0 / 3 + 1 + 0) / 3));

  model.learn(context, Strings{"huge", "huge red"}, LabelLists{{"size"}, {"size", "colour"}});
  CHECK(names_in(model.top(context, Strings{"huge", "round", "nothing"})) ==
        LabelLists{{"size"}, {"shape"}, {}});
}

TEST_CASE_METHOD(ClassifierFixture,
                 "a classifier depends on its seed, and not on threads or pieces") {
  const Topics topics(0, 12, 150), more(10, 14, 100, 1);
  set_threads(1);
  const TextClassifier whole = fit(topics);
  learn(whole, more);

  set_threads(GENERATE(2, 5));
  const TextClassifier::Fit in_pieces(context);
  for (size_t first = 0; first < topics.texts.size(); first += 450) {
    in_pieces.add(context, std::span(topics.texts).subspan(first, 450),
                  std::span(topics.labels).subspan(first, 450));
  }
  std::vector<double> progress;
  while (in_pieces.progress() < 1) {
    in_pieces.advance(context, 0);
    progress.push_back(in_pieces.progress());
  }
  CHECK(progress.size() > 10);
  CHECK(std::ranges::is_sorted(progress));
  CHECK_THAT(REPORT_OF(in_pieces.add(context, more.texts, more.labels)), Contains("has started"));
  const TextClassifier same = in_pieces.finish(context), other = fit(topics, {.seed = 1});
  learn(same, more);
  learn(other, more);
  CHECK((saved(same) == saved(whole)));
  CHECK(same.top(context, more.texts)[0][0].score != other.top(context, more.texts)[0][0].score);
}

TEST_CASE_METHOD(ClassifierFixture, "a classifier learns alike with every instruction set") {
  const Topics topics(0, GENERATE(3, 21), 20), others(0, 3, 5, 1);
  const auto expected = fit(topics).top(context, others.texts);
  for (int64_t target = 1; stw_simd_target_name(target); ++target) {
    context.check(stw_set_simd_target(context.get(), stw_simd_target_name(target)));
    const auto found = fit(topics).top(context, others.texts);
    CHECK(names_in(found) == names_in(expected));
    CHECK(found[0][0].score == Approx(expected[0][0].score).margin(0.01));
  }
}

TEST_CASE_METHOD(ClassifierFixture, "a stronger penalty gives smaller weights") {
  const auto largest_weight = [&](double penalty) {
    const Archive file =
        fit(Topics(0, 3, 20), {.epochs = 2, .penalty = penalty}).to_archive(context);
    return std::ranges::max(values(file.tensor(context, "table")));
  };
  CHECK(largest_weight(100) < largest_weight(0.1) / 5);
  CHECK_THAT(REPORT_OF(largest_weight(-1)), Contains("penalty is -1"));
  CHECK_THAT(REPORT_OF(fit(Topics(0, 2, 2), {.epochs = -1})), Contains("epochs is -1"));
}

TEST_CASE_METHOD(ClassifierFixture,
                 "a fit needs two labels, and can be given them after it says so") {
  const TextClassifier::Fit fit(context);
  CHECK_THAT(REPORT_OF(fit.finish(context)), Contains("there are no texts"));
  fit.add(context, Strings{"a", "b"}, Strings{"x", "x"});
  CHECK_THAT(REPORT_OF(fit.finish(context)), Contains("at least two labels"));
  fit.add(context, Strings{"c"}, Strings{"y"});
  CHECK(fit.finish(context).predict(context, Strings{"a", "c"}) == Strings{"x", "y"});
  CHECK_THAT(REPORT_OF(TextClassifier::fit(context, Strings{"a"}, LabelLists{{}})),
             Contains("the texts have none"));
}

TEST_CASE_METHOD(ClassifierFixture, "a bad row is refused by its number, and changes nothing") {
  const Topics topics(0, 2, 5);
  const TextClassifier::Fit unfinished(context);
  unfinished.add(context, topics.texts, topics.labels);
  const TextClassifier model = fit(topics);
  const std::string before = saved(model);
  const auto refuses = [&](const Strings& texts, const auto& labels, const char* argument,
                           int64_t row) {
    for (const Failure& failure : {FAILURE_OF(model.learn(context, texts, labels)),
                                   FAILURE_OF(unfinished.add(context, texts, labels))}) {
      CHECK(failure.argument == argument);
      CHECK(failure.position == row);
    }
  };
  const Keys two = strings(context, Strings{"new", "newer"});
  refuses({"fine", "\xC3("}, two, "texts", 1);
  refuses({"a", "b"}, Strings{"new", ""}, "labels", 1);
  refuses({"a", "b", "c"}, two, "labels", -1);
  refuses({"a", "b"}, TextLabels{two, i64({3, -1})}, "label_counts", 0);
  refuses({"a", "b"}, TextLabels{two, i64({1, 0})}, "label_counts", -1);
  std::vector<int64_t> many(16400);
  std::iota(many.begin(), many.end(), 0);
  refuses(Strings(many.size(), "a"), many, "labels", 16382);
  CHECK_THAT(REPORT_OF(model.learn(context, Strings{"a", "b"}, LabelLists{{"x"}, {"x", "y"}})),
             Contains("label_counts[1] is 2, and the model has one label a text"));
  CHECK((saved(model) == before));
  CHECK((saved(unfinished.finish(context)) == before));
}

TEST_CASE_METHOD(ClassifierFixture, "new labels are learned, and leave the old ones their texts") {
  TextClassifier model = fit(Topics(0, 8, 60));
  if (const int64_t bits = GENERATE(0, 8, 4)) model = model.quantize(context, bits);
  const Topics added(8, 11, 60);
  for (size_t i = 0; i < added.texts.size(); ++i)
    model.learn(context, Strings{added.texts[i]}, Strings{added.labels[i]});
  CHECK(model.label_count() == 11);
  CHECK(accuracy(model, Topics(0, 8, 50, 1)) > 0.95);
  CHECK(accuracy(model, Topics(8, 11, 50, 1)) > 0.95);
}

TEST_CASE_METHOD(ClassifierFixture,
                 "labels past the table's width share columns, and are told apart") {
  const TextClassifier model = fit(Topics(0, 500, 2));
  learn(model, Topics(500, 1300, 2));
  CHECK(model.to_archive(context).tensor(context, "table").shape()[1] == 1024);
  CHECK(accuracy(model, Topics(0, 500, 2)) > 0.95);
  CHECK(accuracy(model, Topics(500, 1300, 2)) > 0.95);
}

TEST_CASE_METHOD(ClassifierFixture,
                 "much text has pieces of words only if its words keep being new") {
  const uint64_t vocabulary = GENERATE(100, 1'000'000);
  Topics topics(0, 2, 1000);
  for (uint64_t word = 0; std::string & text : topics.texts) {
    text += Topics::spelled(++word % vocabulary);
    text.resize(1000, ' ');
  }
  CHECK(fit(topics).to_archive(context).metadata("char_grams") ==
        (vocabulary == 100 ? "false" : "true"));
}

TEST_CASE_METHOD(ClassifierFixture, "texts that fill several windows may be sorted by label") {
  // Spaces make the bytes, and cost little to learn.
  const TextClassifier::Fit fit(context);
  for (size_t topic = 0; topic < 4; ++topic) {
    Topics some(topic, topic + 1, 200);
    for (std::string& text : some.texts) text.resize(50'000, ' ');
    fit.add(context, some.texts, some.labels);
  }
  const TextClassifier model = fit.finish(context);
  CHECK(text(model.to_archive(context).tensor(context, "texts_seen")) == "[800]");
  CHECK(accuracy(model, Topics(0, 4, 50, 1)) > 0.98);
}

TEST_CASE_METHOD(ClassifierFixture, "an embedder tells a classifier of words that it never saw") {
  // Its rows for "e" and "!" are near that of "dog", and further from that of "cat".
  const Embedder embedder =
      Embedder::load_files(context, as_archive(context, static_model_files()));
  const auto model = TextClassifier::fit(context, Strings{"cat", "dog"}, Strings{"low", "high"},
                                         {.embedder = &embedder});
  const auto lean = [&](const TextClassifier& some, const char* word) {
    const Scored<> best = some.top(context, Strings{word})[0][0];
    return best.id == "high" ? best.score : 1 - best.score;
  };
  CHECK(lean(model, "e") > lean(model, "[CLS]"));
  CHECK(lean(loaded(saved(model)), "e") == lean(model, "e"));
  CHECK(lean(loaded(saved(model.quantize(context))), "e") == Approx(lean(model, "e")).margin(0.01));
}

TEST_CASE_METHOD(ClassifierFixture, "readers and saves see whole lessons", "[threads]") {
  constexpr size_t kFirst = 3, kLast = 24;
  const Strings probe = Topics(0, 1, 1, 5).texts;
  // Each lesson adds a label, so their number says which lessons a reader has seen.
  std::vector<float> expected(kLast + 1);
  const TextClassifier alone = fit(Topics(0, kFirst, 20)), shared = fit(Topics(0, kFirst, 20));
  for (size_t labels = kFirst; labels <= kLast; ++labels) {
    expected[labels] = alone.top(context, probe)[0][0].score;
    learn(alone, Topics(labels, labels + 1, 5));
  }

  std::atomic<bool> done = false;
  std::atomic<int> reads = 0, wrong = 0;
  const auto serve = [&](bool through_archive) {
    const Context own;
    while (!done) {
      const TextClassifier model =
          through_archive ? TextClassifier::from_archive(own, shared.to_archive(own)) : shared;
      const Ranking<> all = model.top(own, probe, -1)[0];
      wrong += all[0].score == expected[all.size()] ? 0 : 1;
      ++reads;
    }
  };
  std::thread reader(serve, false), saver(serve, true);
  for (size_t labels = kFirst; labels < kLast; ++labels) {
    for (const int before = reads; reads == before;) std::this_thread::yield();
    learn(shared, Topics(labels, labels + 1, 5));
  }
  done = true;
  reader.join();
  saver.join();
  CHECK(wrong == 0);
  CHECK(shared.top(context, probe)[0][0].score == expected[kLast]);
}

}  // namespace
}  // namespace strewn::tests
