// Text through the C API, on every platform. tests/text has the comparisons with other packages.
#include <thread>

#include "support/files.hpp"
#include "support/fixture.hpp"
#include "support/text_models.hpp"

namespace strewn::tests {
namespace {

class TextFixture : public Fixture {
 public:
  Texts texts(const std::vector<std::string>& list) const { return strings(context, list); }
  std::string ids(const char* json, const std::string& one) const {
    return text(Tokenizer::load_bytes(context, json).encode(context, texts({one}))[0]);
  }
  Embedder embedder() const {
    return Embedder::load_files(context, as_archive(context, static_model_files()));
  }
};

TEST_CASE_METHOD(TextFixture, "each family of tokenizers gives its ids") {
  CHECK(ids(kWordPiece, "CATS,dog[SEP]É! cod") == "[1,3,4,0,5,2,7,6,0,2]");
  CHECK(ids(kBytePairs, "abb  abé") == "[3,1,2,4,5,6]");
  CHECK(ids(kUnigram, "ab \t ｂe\u0301xyz") == "[4,1,3,5,0]");
}

TEST_CASE_METHOD(TextFixture, "texts may end with zero bytes in place of lengths") {
  const Tokenizer tokenizer = Tokenizer::load_bytes(context, kWordPiece);
  const char two[] = "cat\0\0dogs";
  const auto [found, offsets] =
      tokenizer.encode(context, tensor(context, STW_U8, {sizeof two}, two));
  CHECK(text(found) == "[1,3,2,1,2,1,5,4,2]");
  CHECK(text(offsets) == "[0,3,5]");
  CHECK_THAT(REPORT_OF(tokenizer.encode(context, tensor(context, STW_U8, {3}, two))),
             Contains("must end with a zero byte"));
  CHECK_THAT(REPORT_OF(tokenizer.encode(context, {tensor(context, STW_U8, {3}, two), i64({2})})),
             Contains("lengths add up to 2, and texts has 3 bytes"));
}

TEST_CASE_METHOD(TextFixture, "pairs are truncated, padded and typed, from the index base") {
  const Tokenizer tokenizer = Tokenizer::load_bytes(context, kWordPiece);
  stw_encode_options options;
  stw_encode_options_init(&options, sizeof options);
  options.max_length = 6;
  context.set_index_base(1);
  const auto [found, mask, type_ids] =
      tokenizer.encode_padded(context, texts({"cat cat cat", ""}), texts({"dog", "!"}), &options);
  CHECK(text(found) == "[[2,4,4,3,6,3],[2,3,7,3,1,1]]");
  CHECK(text(mask) == "[[1,1,1,1,1,1],[1,1,1,1,0,0]]");
  CHECK(text(type_ids) == "[[1,1,1,1,2,2],[1,1,2,2,1,1]]");
  CHECK(tokenizer.vocabulary(context).at(4) == "##s");
}

TEST_CASE_METHOD(TextFixture, "a word of a megabyte is tokenized whole") {
  std::string word;
  while (word.size() < 1 << 20) word += "ab";
  const auto count = [&](const char* json) {
    return Tokenizer::load_bytes(context, json).encode(context, texts({word}))[0].size();
  };
  CHECK(count(kWordPiece) == 3);
  CHECK(count(kBytePairs) == 1 << 19);
  CHECK(count(kUnigram) == (1 << 20) - 1);
}

TEST_CASE_METHOD(TextFixture, "an embedder asks for its files one by one") {
  const std::map<std::string, std::string> folder = static_model_files();
  std::map<std::string, std::string> fetched;
  const auto load = [&] {
    return Embedder::load_files(context, as_archive(context, fetched), nullptr, false);
  };
  for (Failure failure; (failure = FAILURE_OF(load())).status != STW_OK;) {
    REQUIRE(failure.status == STW_ERROR_NOT_FOUND);
    REQUIRE(!fetched.contains(failure.argument));
    fetched[failure.argument] =
        folder.contains(failure.argument) ? folder.at(failure.argument) : "";
  }
  CHECK(text(load().embed(context, texts({"cats unknown", ""}))) == "[[3.5,1],[0,0]]");
}

TEST_CASE_METHOD(TextFixture, "a fine-tuned embedder is saved as a folder or as its files") {
  const Embedder tuned = embedder().trainable(context);
  const Optimizer optimizer = optimizer_for({tuned.table(context)}, STW_SGD, 1);
  backward(context, tuned.embed(context, texts({"cats"})));
  optimizer.step(context);
  const TemporaryFolder folder;
  tuned.save(context, folder / "tuned");
  for (const Embedder& loaded : {Embedder::load(context, folder / "tuned"),
                                 Embedder::load_files(context, tuned.save_files(context))})
    CHECK(text(loaded.embed(context, texts({"cat", "dog"}))) == "[[2.5,0.5],[5,1]]");
  CHECK(largest_difference(values(tuned.quantize(context).embed(context, texts({"cat"}))),
                           {2.5, 0.5}) < 1e-6);
}

TEST_CASE_METHOD(TextFixture, "a fastText classifier ranks its labels") {
  const FastText model = FastText::load_bytes(context, fasttext_file());
  CHECK(model.labels(context) == std::vector<std::string>{"__label__pet", "__label__thing"});
  const auto [labels, probabilities] =
      model.predict(context, texts({"a car", "cat", "?"}), -1, 0.25);
  CHECK(text(labels) == "[[1,0],[0,1],[-1,-1]]");
  CHECK(largest_difference(values(probabilities), {0.73107, 0.26895, 0.73107, 0.26895, 0, 0}) <
        1e-5);
  CHECK(text(model.embed(context, texts({"cat car car car"}))) == "[[0.25,0.75]]");
  CHECK(text(model.word_vectors(context, texts({"car", "?"}))) == "[[0,1],[0,0]]");
}

TEST_CASE_METHOD(TextFixture, "threads embed large batches at once", "[threads]") {
  const Embedder shared = embedder();
  std::vector<std::string> many(3000);
  for (size_t i = 0; i < many.size(); ++i)
    many[i] = "cats " + std::to_string(i) + (i % 3 == 0 ? " dog" : "!");
  const Texts batch = texts(many);
  std::vector<Tensor> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Tensor& result : results)
    threads.emplace_back([&] { result = shared.embed(Context(), batch); });
  for (std::thread& thread : threads) thread.join();
  set_threads(1);
  for (const Tensor& result : results)
    CHECK(bytes(result) == bytes(embedder().embed(context, batch)));
}

}  // namespace
}  // namespace strewn::tests
