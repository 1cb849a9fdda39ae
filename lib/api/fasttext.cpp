#include <strewn/fasttext.h>

#include "api/texts.hpp"
#include "io/file.hpp"
#include "models/fasttext/model.hpp"
#include "ops/operands.hpp"

namespace api = stw::api;
using FastText = stw::models::fasttext::Model;

struct stw_fasttext final : api::SharedHandle<stw_fasttext, FastText, stw::HandleTag::kFastText> {};

namespace {

const FastText& model_of(const stw_fasttext* handle) {
  return *api::object(handle, "model").object;
}

}  // namespace

stw_status stw_fasttext_load(stw_context* context, const char* path, stw_fasttext** out) {
  return api::run(context, "fasttext_load", out, [&](api::Arguments) {
    const stw::Tensor file = stw::io::map_bytes(api::required(path, "path"));
    return stw_fasttext::of(FastText::read(file, path));
  });
}

stw_status stw_fasttext_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                   stw_fasttext** out) {
  return api::run(context, "fasttext_load_bytes", out, [&](api::Arguments) {
    stw::Context host;
    const stw::Tensor copy =
        stw::ops::upload(host, STW_U8, {size}, api::bytes_of(bytes, size).data());
    return stw_fasttext::of(FastText::read(copy, "the bytes"));
  });
}

void stw_fasttext_retain(stw_fasttext* model) { api::retain(model); }
void stw_fasttext_release(stw_fasttext* model) { api::release(model); }

int64_t stw_fasttext_width(const stw_fasttext* model) {
  return api::is_valid(model) ? model->object->width() : 0;
}

stw_status stw_fasttext_labels(stw_context* context, const stw_fasttext* model, stw_tensor** labels,
                               stw_tensor** lengths) {
  const api::Output outputs[] = {{labels, "labels"}, {lengths, "lengths"}};
  return api::run_operator(context, "fasttext_labels", outputs, [&](api::Arguments) {
    return stw::text::to_tensors(model_of(model).dictionary().labels());
  });
}

stw_status stw_fasttext_words(stw_context* context, const stw_fasttext* model, stw_tensor** words,
                              stw_tensor** lengths) {
  const api::Output outputs[] = {{words, "words"}, {lengths, "lengths"}};
  return api::run_operator(context, "fasttext_words", outputs, [&](api::Arguments) {
    return stw::text::to_tensors(model_of(model).dictionary().words());
  });
}

stw_status stw_fasttext_predict(stw_context* context, const stw_fasttext* model,
                                const stw_tensor* texts, const stw_tensor* lengths, int64_t k,
                                double threshold, stw_tensor** labels, stw_tensor** probabilities) {
  const api::Output outputs[] = {{labels, "labels"}, {probabilities, "probabilities"}};
  return api::run_operator(context, "fasttext_predict", outputs, [&](api::Arguments read) {
    return api::on_device(*context, model_of(model).predict(api::texts_of(read, texts, lengths), k,
                                                            threshold, context->index_base));
  });
}

stw_status stw_fasttext_word_vectors(stw_context* context, const stw_fasttext* model,
                                     const stw_tensor* words, const stw_tensor* lengths,
                                     stw_tensor** out) {
  return api::run_operator(
      context, "fasttext_word_vectors", {{out, "out"}}, [&](api::Arguments read) {
        return api::on_device(
            *context, model_of(model).word_vectors(api::texts_of(read, words, lengths, "words")));
      });
}

stw_status stw_fasttext_embed(stw_context* context, const stw_fasttext* model,
                              const stw_tensor* texts, const stw_tensor* lengths,
                              stw_tensor** out) {
  return api::run_operator(context, "fasttext_embed", {{out, "out"}}, [&](api::Arguments read) {
    return api::on_device(*context,
                          model_of(model).sentence_vectors(api::texts_of(read, texts, lengths)));
  });
}
