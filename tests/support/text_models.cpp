#include "support/text_models.hpp"

#include "support/files.hpp"

namespace strewn::tests {
namespace {

template <class Number>
std::string packed(std::initializer_list<Number> numbers) {
  return {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(Number)};
}

}  // namespace

const char* const kWordPiece = R"({
  "added_tokens": [{"content": "[SEP]", "special": true}],
  "normalizer": {"type": "BertNormalizer"},
  "pre_tokenizer": {"type": "BertPreTokenizer"},
  "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
  "model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
    "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "cat": 3, "##s": 4, "dog": 5, "!": 6, "e": 7}}})";

const char* const kBytePairs = R"({
  "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
  "model": {"vocab": {"a": 0, "b": 1, "Ġ": 2, "ab": 3, "Ġab": 4, "Ã": 5, "©": 6},
    "merges": ["a b", ["Ġ", "ab"]]}})";

const char* const kUnigram = R"({
  "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"},
    {"type": "Replace", "pattern": {"Regex": "\\s{2,}"}, "content": " "}]},
  "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
  "model": {"unk_id": 0,
    "vocab": [["<unk>", 0], ["▁", -2.5], ["a", -3], ["b", -3], ["▁ab", -4.25], ["é", -5]]}})";

std::map<std::string, std::string> static_model_files() {
  const char* header = R"({"embeddings":{"dtype":"F32","shape":[8,2],"data_offsets":[0,64]}})";
  const std::string rows = packed<float>({0, 1, 1, 1, 2, 1, 3, 1, 4, 1, 5, 1, 6, 1, 7, 1});
  return {{"config.json", "{}"},
          {"tokenizer.json", kWordPiece},
          {"model.safetensors", safetensors(header) + rows}};
}

Archive as_archive(const Context& context, const std::map<std::string, std::string>& files) {
  const Archive archive(context);
  for (const auto& [name, bytes] : files)
    archive.set_tensor(context, name, tensor(context, STW_U8, {std::ssize(bytes)}, bytes.data()));
  return archive;
}

std::string fasttext_file() {
  std::string file = packed<int32_t>({793712314, 12, 2, 5, 5, 1, 5, 1, 3, 3, 0, 0, 0, 100, 0, 0});
  file += packed<int32_t>({4, 2, 2}) + packed<int64_t>({4, -1});
  for (const std::string word : {"cat", "car", "__label__pet", "__label__thing"})
    file += word + '\0' + packed<int64_t>({1}) + packed<bool>({word.starts_with('_')});
  const std::string matrix = '\0' + packed<int64_t>({2, 2}) + packed<float>({1, 0, 0, 1});
  return file + matrix + matrix;
}

}  // namespace strewn::tests
