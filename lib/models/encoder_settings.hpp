// How sentence-transformers would prepare texts for a folder's encoder. Its settings lie in the
// Transformer module's own file, in tokenizer_config.json and in config.json.
#pragma once

#include "models/embedder.hpp"

namespace stw::models {

struct EncoderSettings {
  // Refuses a setting that would change the vectors, and that Strewn lacks.
  EncoderSettings(Folder& folder, const Recipe& recipe);

  std::string prefix;                    // of the module's files
  text::NormalizerOverrides normalizer;  // valid as long as the folder
  text::Truncation truncation;
  bool is_causal;  // so that only the last token has seen the whole text
};

}  // namespace stw::models
