#include "models/fasttext/model.hpp"

#include <algorithm>
#include <cmath>

#include "io/file.hpp"

namespace stw::models::fasttext {
namespace {

constexpr int32_t kSignature = 793712314;
constexpr int64_t kMaxWidth = 65536;
constexpr int64_t kMaxNgram =
    64;  // characters or words: it bounds the work at each place in a text

}  // namespace

struct Model::Scratch {
  Dictionary::Scratch dictionary;
  OutputLayer::Scratch output;
  text::Ids rows;
  std::vector<float> vector;
};

Model::Header::Header(Reader& reader) {
  if (reader.number<int32_t>("header", INT32_MIN) != kSignature)
    io::refuse("it does not start as a .bin or .ftz file does");
  const auto version = reader.number<int32_t>("version", 11, 12);
  width = reader.number<int32_t>("dim", 1, kMaxWidth);
  reader.take(4, sizeof(int32_t), "header");  // these, and the last, are only for training
  ngrams.most_words = std::max(reader.number<int32_t>("wordNgrams", 0, kMaxNgram), 1);
  loss = static_cast<Loss>(reader.number<int32_t>("loss", 1, 4));
  is_classifier = reader.number<int32_t>("model", 1, 3) == 3;
  ngrams.buckets = static_cast<uint32_t>(reader.number<int32_t>("bucket"));
  ngrams.least_characters = reader.number<int32_t>("minn");
  ngrams.most_characters = reader.number<int32_t>("maxn", 0, kMaxNgram);
  reader.take(1, sizeof(int32_t) + sizeof(double), "header");
  if (version == 11 && is_classifier) ngrams.most_characters = 0;
}

std::shared_ptr<const Model> Model::read(const Tensor& file, std::string_view name) {
  return io::reading(name, "a fastText model", [&] {
    return std::make_shared<const Model>(file, Reader(io::as_string(file)));
  });
}

Model::Model(Tensor file, Reader reader)
    : file_(std::move(file)), header_(reader), dictionary_(reader, header_.ngrams) {
  const bool is_quantized = reader.flag("flag for quantising");
  input_ = Matrix(reader, is_quantized, width());
  if (input_.rows() < dictionary_.rows_needed()) {
    io::refuse("its dictionary needs ", dictionary_.rows_needed(),
               " rows, and its matrix has only ", input_.rows());
  }
  const Matrix weights(reader, reader.flag("flag for quantising") && is_quantized, width());
  if (header_.is_classifier)
    output_ = OutputLayer(weights, header_.loss, dictionary_.label_counts());
}

// Calls `use(position, scratch)` for each, on the pool.
template <class Use>
void Model::for_each_text(const text::Texts& texts, const Use& use) const {
  // Against the tokenizers that shares are sized for, a text is much work.
  const std::vector<text::Share> shares = text::shares_of(texts, nullptr, 256);
  text::in_parallel(shares.size(), [&](size_t place, int64_t /*worker*/) {
    const auto [first, last] = shares[place];
    texts.check(first, last);
    Scratch scratch = {.vector = std::vector<float>(static_cast<size_t>(width()))};
    for (int64_t position = first; position < last; ++position) use(position, scratch);
  });
}

// Takes the rows out of `scratch`, and says whether there were any. The mean of none is zeros.
bool Model::mean_of_rows(Scratch& scratch, float* mean) const {
  const size_t count = scratch.rows.size();
  input_.sum_rows(scratch.rows, mean);
  scratch.rows.clear();
  const float scale = 1 / static_cast<float>(std::max<size_t>(count, 1));
  for (float& value : std::span(mean, static_cast<size_t>(width()))) value *= scale;
  return count > 0;
}

// Of their unit vectors.
void Model::mean_of_words(std::string_view line, Scratch& scratch, float* mean) const {
  const std::span<float> sum(mean, scratch.vector.size());
  std::ranges::fill(sum, 0.0F);
  int64_t count = 0;
  for (std::string_view word; !(word = Dictionary::next_word(line)).empty();) {
    dictionary_.add_word(word, scratch.dictionary, scratch.rows);
    mean_of_rows(scratch, scratch.vector.data());
    float squares = 0;
    for (const float value : scratch.vector) squares += value * value;
    if (squares == 0) continue;
    const float scale = 1 / std::sqrt(squares);
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += scratch.vector[i] * scale;
    ++count;
  }
  for (float& value : sum) value /= static_cast<float>(std::max<int64_t>(count, 1));
}

std::array<Tensor, 2> Model::predict(const text::Texts& texts, int64_t k, double threshold,
                                     int64_t base) const {
  if (!header_.is_classifier)
    fail(STW_ERROR_ARGUMENT, "model", "the model has word vectors, and no labels to predict");
  if (k == 0 || k < -1) fail(STW_ERROR_ARGUMENT, "k", "k is ", k, ", and must be positive or -1");
  if (std::isnan(threshold)) fail(STW_ERROR_ARGUMENT, "threshold", "threshold is NaN");
  if (k == -1 || k > std::ssize(dictionary_.labels())) k = std::ssize(dictionary_.labels());
  const Tensor labels = Tensor::allocate(nullptr, STW_I64, {texts.count(), k});
  const Tensor probabilities = Tensor::allocate(nullptr, STW_F32, {texts.count(), k});
  const auto least = static_cast<float>(std::clamp(threshold, 0.0, 2.0));
  for_each_text(texts, [&](int64_t position, Scratch& scratch) {
    const std::vector<OutputLayer::Prediction>& best = scratch.output.best;
    dictionary_.add_line(texts[position], scratch.dictionary, scratch.rows);
    const bool has_rows = mean_of_rows(scratch, scratch.vector.data());
    if (has_rows) output_.predict(scratch.vector, static_cast<size_t>(k), least, scratch.output);
    for (int64_t i = 0; i < k; ++i) {
      const bool is_found = has_rows && i < std::ssize(best);
      labels.data<int64_t>()[position * k + i] = is_found ? best[i].label + base : -1;
      probabilities.data<float>()[position * k + i] = is_found ? best[i].probability : 0;
    }
  });
  return {labels, probabilities};
}

Tensor Model::word_vectors(const text::Texts& words) const {
  Tensor out = Tensor::allocate(nullptr, STW_F32, {words.count(), width()});
  for_each_text(words, [&](int64_t position, Scratch& scratch) {
    dictionary_.add_word(words[position], scratch.dictionary, scratch.rows);
    mean_of_rows(scratch, out.data<float>() + position * width());
  });
  return out;
}

Tensor Model::sentence_vectors(const text::Texts& texts) const {
  Tensor out = Tensor::allocate(nullptr, STW_F32, {texts.count(), width()});
  for_each_text(texts, [&](int64_t position, Scratch& scratch) {
    float* vector = out.data<float>() + position * width();
    if (!header_.is_classifier) return mean_of_words(texts[position], scratch, vector);
    dictionary_.add_line(texts[position], scratch.dictionary, scratch.rows);
    mean_of_rows(scratch, vector);
  });
  return out;
}

}  // namespace stw::models::fasttext
