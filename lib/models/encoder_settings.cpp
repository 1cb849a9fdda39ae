#include "models/encoder_settings.hpp"

namespace stw::models {
namespace {

// Older versions named the file after the architecture.
io::Json module_settings(Folder& folder, const std::string& prefix) {
  for (const char* kind :
       {"bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet"}) {
    if (const io::Json found = folder.json(join({prefix, "sentence_", kind, "_config.json"})))
      return found;
  }
  return {};
}

void refuse_unknown_settings(io::Json module) {
  require_only(module, {"max_seq_length", "do_lower_case", "transformer_task", "modality_config",
                        "module_output_name", "processing_kwargs", "unpad_inputs", "model_args",
                        "config_args"});
  require_only(module["modality_config"], {"text"});
  require_only(module["processing_kwargs"], {"text"});
  require_only(module["processing_kwargs"]["text"], {"max_length", "truncation", "padding"});
  require_usual(module["transformer_task"], "feature-extraction");
  require_usual(module["module_output_name"], "token_embeddings");
  require_usual(module["modality_config"]["text"]["method_output_name"], "last_hidden_state");
}

int64_t length_limit(io::Json module, io::Json tokenizer_config, io::Json config) {
  for (const io::Json stated :
       {module["processing_kwargs"]["text"]["max_length"], module["max_seq_length"]}) {
    if (stated) return stated.integer(1, INT64_MAX);
  }
  double limit = INT32_MAX;
  for (const io::Json given :
       {tokenizer_config["model_max_length"], config["max_position_embeddings"]}) {
    if (given && given.number() >= 1) limit = std::min(limit, given.number());
  }
  return static_cast<int64_t>(limit);
}

}  // namespace

EncoderSettings::EncoderSettings(Folder& folder, const Recipe& recipe) : prefix(recipe.prefix()) {
  const bool has_modules = !recipe.modules.empty();
  if (has_modules && recipe.modules.front().type != "Transformer")
    io::refuse("Strewn lacks the module ", recipe.modules.front().type);
  const io::Json module = has_modules ? module_settings(folder, prefix) : io::Json();
  refuse_unknown_settings(module);
  const io::Json config = folder.json(prefix + "config.json");
  const io::Json tokenizer_config = folder.json(prefix + "tokenizer_config.json");
  if (!has_modules && (tokenizer_config["chat_template"] || folder.has("chat_template.jinja")))
    io::refuse("Strewn lacks chat templates");

  normalizer.lowercase_first = module["do_lower_case"].flag_or(false);
  // The classes for particular models build their normalisers from these settings.
  const std::string_view kind = tokenizer_config["tokenizer_class"].text_or("");
  if (!kind.starts_with("PreTrained") && kind != "TokenizersBackend")
    normalizer.bert = tokenizer_config;
  truncation.max_length = length_limit(module, tokenizer_config, config);
  truncation.keeps_end = tokenizer_config["truncation_side"].text_or("right") == "left";
  const io::Json::Range names = config["architectures"].items();
  is_causal = names.begin() != names.end() && (*names.begin()).text().ends_with("ForCausalLM") &&
              config["is_causal"].flag_or(true);
}

}  // namespace stw::models
