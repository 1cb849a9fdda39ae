#include "text/tokenizer.hpp"

#include <strewn/tokenizer.h>

#include <optional>

#include "api/texts.hpp"

namespace api = stw::api;
namespace text = stw::text;

struct stw_tokenizer final
    : api::SharedHandle<stw_tokenizer, text::Tokenizer, stw::HandleTag::kTokenizer> {};

namespace {

struct EncodeOptions {
  stw_bool special_tokens = 1;
  int64_t max_length = -1;
};

struct Request {
  const stw_tokenizer* tokenizer;
  const stw_tensor *texts, *lengths, *pairs, *pair_lengths;
  const stw_encode_options* options;
};

text::Encoded encode(api::Arguments read, const Request& request, bool with_type_ids) {
  const text::Tokenizer& tokenizer = *api::object(request.tokenizer, "tokenizer").object;
  if (request.pairs || request.pair_lengths) read.foreign(request.pairs, "pairs");
  if (request.pair_lengths) read.foreign(request.pair_lengths, "pair_lengths");
  const text::Texts texts = api::texts_of(read, request.texts, request.lengths);
  std::optional<text::Texts> pairs;
  if (request.pairs || request.pair_lengths)
    pairs = api::texts_of(read, request.pairs, request.pair_lengths, "pairs", "pair_lengths");
  const auto [special_tokens, max_length] = read.options<EncodeOptions>(request.options);
  if (max_length < -1)
    stw::fail(STW_ERROR_ARGUMENT, "max_length", "max_length is ", max_length, ", below -1");
  text::EncodeSettings settings = {special_tokens != 0, tokenizer.truncation(), with_type_ids};
  if (max_length >= 0) settings.truncation.max_length = max_length;
  return tokenizer.encode(read.context(), texts, pairs ? &*pairs : nullptr, settings);
}

}  // namespace

stw_status stw_tokenizer_load(stw_context* context, const char* path, stw_tokenizer** out) {
  return api::run(context, "tokenizer_load", out, [&](api::Arguments) {
    return stw_tokenizer::of(text::Tokenizer::load(api::required(path, "path")));
  });
}

stw_status stw_tokenizer_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                    stw_tokenizer** out) {
  return api::run(context, "tokenizer_load_bytes", out, [&](api::Arguments) {
    return stw_tokenizer::of(text::Tokenizer::read(api::bytes_of(bytes, size), "the bytes"));
  });
}

void stw_tokenizer_retain(stw_tokenizer* tokenizer) { api::retain(tokenizer); }
void stw_tokenizer_release(stw_tokenizer* tokenizer) { api::release(tokenizer); }

int64_t stw_tokenizer_vocabulary_size(const stw_tokenizer* tokenizer) {
  return api::is_valid(tokenizer) ? tokenizer->object->vocabulary_size() : 0;
}

stw_status stw_tokenizer_vocabulary(stw_context* context, const stw_tokenizer* tokenizer,
                                    stw_tensor** tokens, stw_tensor** lengths) {
  return api::run_operator(
      context, "tokenizer_vocabulary", {{tokens, "tokens"}, {lengths, "lengths"}},
      [&](api::Arguments) {
        return text::to_tensors(api::object(tokenizer, "tokenizer").object->tokens());
      });
}

void stw_encode_options_init(stw_encode_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, EncodeOptions{});
}

stw_status stw_tokenizer_encode(stw_context* context, const stw_tokenizer* tokenizer,
                                const stw_tensor* texts, const stw_tensor* lengths,
                                const stw_tensor* pairs, const stw_tensor* pair_lengths,
                                const stw_encode_options* options, stw_tensor** ids,
                                stw_tensor** offsets) {
  const api::Output outputs[] = {{ids, "ids"}, {offsets, "offsets"}};
  return api::run_operator(context, "tokenizer_encode", outputs, [&](api::Arguments read) {
    const text::Encoded encoded =
        encode(read, {tokenizer, texts, lengths, pairs, pair_lengths, options}, false);
    return api::on_device(*context, encoded.as_bags(context->index_base));
  });
}

stw_status stw_tokenizer_encode_padded(stw_context* context, const stw_tokenizer* tokenizer,
                                       const stw_tensor* texts, const stw_tensor* lengths,
                                       const stw_tensor* pairs, const stw_tensor* pair_lengths,
                                       const stw_encode_options* options, stw_tensor** ids,
                                       stw_tensor** mask, stw_tensor** type_ids) {
  const api::Output outputs[] = {
      {ids, "ids"}, {mask, "mask"}, {type_ids, "type_ids", api::kOptional}};
  return api::run_operator(context, "tokenizer_encode_padded", outputs, [&](api::Arguments read) {
    const text::Encoded encoded =
        encode(read, {tokenizer, texts, lengths, pairs, pair_lengths, options}, true);
    return api::on_device(
        *context, text::padded(encoded.rows(), tokenizer->object->padding(), context->index_base));
  });
}
