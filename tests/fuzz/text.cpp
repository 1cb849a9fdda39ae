// Reads a tokenizer, a fastText model or an embedder's folder, and gives it texts. An input is
// parts between the marks below: texts, and then either a file or several names and files.
#include <string_view>

#include "target.hpp"

namespace strewn::tests {
namespace {

constexpr std::string_view kMark = "\n<<>>\n";

void use_tokenizer(const Context& context, std::string_view file, const Texts& texts) {
  const Tokenizer tokenizer = Tokenizer::load_bytes(context, file);
  const std::vector<int64_t> ids = read<int64_t>(context, tokenizer.encode(context, texts)[0]);
  for (const int64_t id : ids)
    require(id >= 0 && id < tokenizer.vocabulary_size(), "an id has a row");
  require(read<int64_t>(context, tokenizer.encode(context, texts)[0]) == ids,
          "a cached word has its ids");
  tokenizer.encode_padded(context, texts, texts);
}

void use_fasttext(const Context& context, std::string_view file, const Texts& texts) {
  const FastText model = FastText::load_bytes(context, file);
  model.word_vectors(context, texts);
  model.embed(context, texts);
  model.predict(context, texts, 3);
}

void use_embedder(const Context& context, std::span<const std::string_view> parts,
                  const Texts& texts) {
  const Archive files(context);
  for (; parts.size() >= 2; parts = parts.subspan(2))
    files.set_tensor(context, std::string(parts[0]), strings(context, parts.subspan(1, 1)).keys);
  const Embedder embedder = Embedder::load_files(context, files);
  require(embedder.embed(context, texts).size() == 2 * embedder.width(), "a text has one vector");
}

void exercise(const Context& context, std::string_view input) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = input.find(kMark)) != std::string_view::npos;
       input.remove_prefix(end + kMark.size()))
    parts.push_back(input.substr(0, end));
  parts.push_back(input);
  const Texts texts = strings(context, std::array<std::string_view, 2>{parts[0], ""});
  if (parts.size() != 2) return use_embedder(context, std::span(parts).subspan(1), texts);
  input.starts_with('{') ? use_tokenizer(context, input, texts)
                         : use_fasttext(context, input, texts);
}

}  // namespace
}  // namespace strewn::tests

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace strewn::tests;
  return fuzz([&](const strewn::Context& context) {
    exercise(context, {reinterpret_cast<const char*>(bytes), size});
  });
}
