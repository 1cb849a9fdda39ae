// Every allocation of reading and using a text model fails in turn.
#include "robustness/sweep.hpp"
#include "support/files.hpp"
#include "support/text_models.hpp"

namespace strewn::tests {
namespace {

// A handle that a C call gives.
template <class Object>
auto made(Attempt& attempt, void (*release)(Object*), auto function, auto... arguments) {
  Object* out = nullptr;
  attempt.call(function, arguments..., &out);
  return std::unique_ptr<Object, void (*)(Object*)>(out, release);
}

class TextSweep : public Fixture {
 public:
  Texts batch = strings(context, std::array{"Cats  ab É!", "dog cat"});
  const stw_tensor* const none = nullptr;
};

TEST_CASE_METHOD(TextSweep, "a tokenizer survives any lack of memory") {
  const std::string json = GENERATE(kWordPiece, kBytePairs, kUnigram);
  sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    const auto tokenizer = made(attempt, stw_tokenizer_release, stw_tokenizer_load_bytes,
                                json.data(), std::ssize(json));
    stw_tensor* ids = nullptr;
    attempt.make<Tensor>(stw_tokenizer_encode, tokenizer.get(), batch.keys.get(),
                         batch.lengths.get(), none, none, nullptr, &ids);
    return bytes(Tensor::adopt(ids));
  });
}

TEST_CASE_METHOD(TextSweep,
                 "an embedder survives any lack of memory, and any trouble with its files") {
  const TemporaryFolder folder;
  for (const auto& [name, contents] : static_model_files()) write_file(folder / name, contents);
  sweep(GENERATE(any_lack_of_memory(), any_file_trouble()), [&](Attempt& attempt) {
    const TemporaryFolder target;
    const auto first =
        made(attempt, stw_embedder_release, stw_embedder_load, (folder / "").c_str());
    const auto small = made(attempt, stw_embedder_release, stw_embedder_quantize, first.get(), 8);
    attempt.call(stw_embedder_save, small.get(), (target / "").c_str());
    const Embedder saved = Embedder::load(context, target / "");
    return bytes(attempt.make<Tensor>(stw_embedder_embed, saved.get(), batch.keys.get(),
                                      batch.lengths.get()));
  });
}

TEST_CASE_METHOD(TextSweep, "a fastText model survives any lack of memory") {
  const std::string file = fasttext_file();
  sweep(any_lack_of_memory(), [&](Attempt& attempt) {
    const auto model =
        made(attempt, stw_fasttext_release, stw_fasttext_load_bytes, file.data(), std::ssize(file));
    stw_tensor* labels = nullptr;
    attempt.make<Tensor>(stw_fasttext_predict, model.get(), batch.keys.get(), batch.lengths.get(),
                         2, 0.0, &labels);
    return bytes(Tensor::adopt(labels));
  });
}

}  // namespace
}  // namespace strewn::tests
