// A whole tokenizer.json, and batches of texts through it.
#pragma once

#include "text/pipeline.hpp"
#include "text/post_processor.hpp"
#include "text/texts.hpp"

namespace stw::text {

struct EncodeSettings {
  bool special_tokens;
  Truncation truncation;
  bool type_ids;
};

// The ids of a batch, as its threads left them.
class Encoded {
 public:
  struct Row {
    std::span<const TokenId> ids, type_ids;
  };

  int64_t count() const { return shares_.empty() ? 0 : shares_.back().last; }
  std::vector<Row> rows() const;

  // In host memory, as i64 from `base`: the ids and the offsets.
  std::array<Tensor, 2> as_bags(int64_t base) const;

 private:
  friend class Tokenizer;
  struct Part {
    Ids ids, type_ids;
    std::vector<uint32_t> ends;  // of each text's ids
  };

  std::vector<Share> shares_;
  std::vector<Part> parts_;  // one for each share
};

// In host memory, as i64 from `base`: the ids, the mask and the type ids. The rows have type ids.
std::array<Tensor, 3> padded(std::span<const Encoded::Row> rows, const Padding& padding,
                             int64_t base);

class Tokenizer {
 public:
  // From the text of a tokenizer.json. `name` is for messages.
  static std::shared_ptr<const Tokenizer> read(std::string_view json, std::string_view name,
                                               const NormalizerOverrides& overrides = {});
  // From the file, or from the tokenizer.json of a folder.
  static std::shared_ptr<const Tokenizer> load(const char* path);

  Tokenizer(io::Json file, const NormalizerOverrides& overrides);

  const Pipeline& pipeline() const { return pipeline_; }
  const Truncation& truncation() const { return truncation_; }
  const Padding& padding() const { return padding_; }
  int64_t vocabulary_size() const { return vocabulary_size_; }
  // By id, and empty for an unused one.
  std::vector<std::string_view> tokens() const;

  // `pairs` may be null. The context only tells its user apart from others.
  Encoded encode(const Context& context, const Texts& texts, const Texts* pairs,
                 const EncodeSettings& settings) const;

 private:
  TokenId usual_padding_id() const;

  Pipeline pipeline_;
  Template single_, pair_;
  Truncation truncation_;
  Padding padding_;
  int64_t vocabulary_size_;
};

}  // namespace stw::text
