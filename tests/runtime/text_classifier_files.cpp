// The text classifier's files: its own, damaged ones, and networks from elsewhere.
#include "runtime/topics.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(ClassifierFixture, "a loaded classifier learns as the one that was saved") {
  TextClassifier model = fit(Topics(0, 5, 20));
  if (const int64_t bits = GENERATE(0, 8, 4)) model = model.quantize(context, bits);
  const std::string before = saved(model);
  const Archive snapshot = model.to_archive(context);
  const TextClassifier mapped = loaded(before);
  for (const Topics& more : {Topics(3, 9, 4, 1), Topics(0, 1, 1, 2)}) {
    learn(model, more);
    learn(mapped, more);
  }
  CHECK((saved(model) != before));
  CHECK((saved(mapped) == saved(model)));
  CHECK((read_file(folder / "1.safetensors") == before));
  CHECK((saved(TextClassifier::from_archive(context, snapshot)) == before));
  CHECK(before.find(Topics::spelled(0)) == std::string::npos);
}

TEST_CASE_METHOD(ClassifierFixture, "a quantised classifier is smaller, and as right") {
  const size_t labels = GENERATE(2, 3, 7, 40);
  const TextClassifier model = fit(Topics(0, labels, 30));
  const TextClassifier bytes = model.quantize(context, 8), nibbles = model.quantize(context, 4);
  CHECK(saved(bytes).size() < saved(model).size());
  CHECK(saved(nibbles).size() < saved(bytes).size());
  CHECK(accuracy(bytes, Topics(0, labels, 30, 1)) > 0.97);
  CHECK(accuracy(nibbles, Topics(0, labels, 30, 1)) > 0.97);
  CHECK_THAT(REPORT_OF(model.quantize(context, 3)), Contains("bits is 3"));
}

TEST_CASE_METHOD(ClassifierFixture,
                 "the classifier that version 0.1 saved predicts the same, and learns") {
  const auto model = TextClassifier::load(
      context, "tests/compatibility/releases/0.1/files/classifier.safetensors");
  const Strings texts = {"red apple", "fast train"};
  for (const TextClassifier& same : {model, loaded(saved(model))}) {
    const auto answers = same.top(context, texts);
    CHECK(same.predict(context, texts) == Strings{"fruit", "vehicle"});
    CHECK(answers[0][0].score == Approx(0.9954).margin(1e-4));
    CHECK(answers[1][0].score == Approx(0.9958).margin(1e-4));
  }
  const TextClassifier small = model.quantize(context);
  small.learn(context, Strings{"dog", "cat"}, Strings{"pet", "pet"});
  CHECK(loaded(saved(small)).predict(context, Strings{"red apple", "fast train", "dog"}) ==
        Strings{"fruit", "vehicle", "pet"});
}

TEST_CASE_METHOD(ClassifierFixture,
                 "a network of one's own gives the probabilities of its operators") {
  const bool char_grams = GENERATE(false, true);
  const Tensor rows = random_normal(context, STW_F32, {50, 7}, 0, 1);
  const Tensor weight = random_normal(context, STW_F32, {3, 7}, 0, 1), bias = f32({0.5, 0, -0.5});
  const Archive archive(context);
  archive.set_tensor(context, "table", rows);
  archive.set_tensor(context, "weight", weight);
  archive.set_tensor(context, "bias", bias);
  archive.set_metadata(context, "format", "strewn text classifier 1");
  archive.set_metadata(context, "buckets", "50");
  archive.set_metadata(context, "char_grams", char_grams ? "true" : "false");
  for (const std::string label : {"0", "1", "2"})
    archive.set_metadata(context, "label." + label, label);

  const Strings texts = {"to be or not to be", "", "Ünïcode 文字"};
  const auto [ids, offsets] = hash_texts(context, texts, 50, char_grams);
  const Tensor means = embedding_bag(context, rows, ids, offsets, {}, STW_REDUCE_MEAN);
  const Values expected = values(softmax(context, linear(context, means, weight, bias), 1));
  const auto answers =
      TextClassifier::from_archive(context, archive).top<int64_t>(context, texts, -1);
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto [label, probability] = answers[i / 3].at(i % 3);
    CHECK(probability == Approx(expected[i / 3 * 3 + label]).margin(1e-6));
  }

  archive.set_metadata(context, "label.2", "0");
  CHECK_THAT(REPORT_OF(TextClassifier::from_archive(context, archive)),
             Contains("repeats another"));
  archive.set_metadata(context, "buckets", "51");
  CHECK_THAT(REPORT_OF(TextClassifier::from_archive(context, archive)),
             Contains("\"buckets\" is not"));
  archive.set_metadata(context, "format", "strewn text classifier 9");
  CHECK_THAT(REPORT_OF(TextClassifier::from_archive(context, archive)),
             Contains("its format is \"strewn text classifier 9\""));
}

TEST_CASE_METHOD(ClassifierFixture, "a damaged classifier gives an answer or a format error") {
  const Topics topics(0, 5, 2), more(4, 6, 1, 1);
  TextClassifier model = fit(topics);
  if (const int64_t bits = GENERATE(0, 4)) model = model.quantize(context, bits);
  const Archive whole = model.to_archive(context);
  std::mt19937 random(0);
  int refused = 0;
  for (const std::string& name : whole.tensor_names()) {
    const Tensor part = whole.tensor(context, name);
    if (part.quantized_bits() != 0) continue;
    for (int damage = 0; damage < 24; ++damage) {
      Bytes contents = bytes(part);
      Shape shape = part.shape();
      if (damage == 0 && shape[0] > 0) --shape[0];
      for (size_t i = 0; !contents.empty() && i < contents.size() * damage * damage / 2000 + 1; ++i)
        contents[random() % contents.size()] = static_cast<Bytes::value_type>(random());
      const Archive archive = model.to_archive(context);
      archive.set_tensor(context, name, tensor(context, part.dtype(), shape, contents.data()));
      const Failure failure = failure_of([&] {
        const auto damaged = TextClassifier::from_archive(context, archive);
        damaged.top(context, topics.texts, 3);
        learn(damaged, more);
        damaged.quantize(context).top(context, more.texts, 3);
      });
      INFO(name << ": " << failure.report());
      CHECK((failure.status == STW_OK || failure.status == STW_ERROR_FORMAT));
      refused += failure.status == STW_OK ? 0 : 1;
    }
  }
  CHECK(refused > 100);
}

}  // namespace
}  // namespace strewn::tests
