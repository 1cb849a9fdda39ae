#include "api/embedder.hpp"

#include "models/static_embedder.hpp"
#include "ops/quantized.hpp"

namespace api = stw::api;
namespace ops = stw::ops;
using stw::models::Embedder;
using stw::models::StaticEmbedder;

namespace {

// The ids that a model makes for itself count from 0, whatever the caller's do.
class CountingFromZero {
 public:
  explicit CountingFromZero(stw::Context& context)
      : context_(context), base_(std::exchange(context.index_base, 0)) {}
  CountingFromZero(const CountingFromZero&) = delete;
  CountingFromZero& operator=(const CountingFromZero&) = delete;
  ~CountingFromZero() { context_.index_base = base_; }

 private:
  stw::Context& context_;
  int64_t base_;
};

const StaticEmbedder& static_embedder(const stw_embedder* handle) {
  const auto* found =
      dynamic_cast<const StaticEmbedder*>(api::object(handle, "embedder").object.get());
  if (!found)
    stw::fail(STW_ERROR_ARGUMENT, "embedder",
              "the embedder is an encoder, and has no static table");
  return *found;
}

// An embedder whose table is `change` of this one's values.
template <class Change>
stw_status with_table(stw_context* context, const char* function, const stw_embedder* embedder,
                      stw_embedder** out, const Change& change) {
  return api::run(context, function, out, [&](api::Arguments read) {
    const StaticEmbedder& original = static_embedder(embedder);
    const auto values = read.values(original.table().get(), "the embedder's table");
    const stw::RecordingScope unrecorded(*context, false);
    stw::Access access(*context);
    access.read(values).lock();
    return stw_embedder::of(original.with_table(change(values)));
  });
}

}  // namespace

stw_status stw_embedder_load(stw_context* context, const char* path, stw_embedder** out) {
  return api::run(context, "embedder_load", out, [&](api::Arguments) {
    return stw_embedder::of(Embedder::load(*context, api::required(path, "path")));
  });
}

stw_status stw_embedder_load_files(stw_context* context, const stw_archive* files,
                                   const char* onnx_file, stw_bool complete, stw_embedder** out) {
  return api::run(context, "embedder_load_files", out, [&](api::Arguments) {
    stw::models::Folder folder(api::object(files, "files"), complete != 0);
    stw::Access access(*context);
    for (const auto& [name, file] : files->tensors.entries()) access.read(file);
    access.lock();
    return stw_embedder::of(
        Embedder::read(*context, folder, onnx_file ? onnx_file : "", "the files"));
  });
}

void stw_embedder_retain(stw_embedder* embedder) { api::retain(embedder); }
void stw_embedder_release(stw_embedder* embedder) { api::release(embedder); }

int64_t stw_embedder_width(const stw_embedder* embedder) {
  return api::is_valid(embedder) ? embedder->object->width() : 0;
}

stw_status stw_embedder_embed(stw_context* context, const stw_embedder* embedder,
                              const stw_tensor* texts, const stw_tensor* lengths,
                              stw_tensor** out) {
  return api::run_operator(context, "embedder_embed", {{out, "out"}}, [&](api::Arguments read) {
    const Embedder& model = *api::object(embedder, "embedder").object;
    const stw::text::Texts batch = api::texts_of(read, texts, lengths);
    const CountingFromZero scope(*context);
    return model.embed(*context, batch);
  });
}

stw_status stw_embedder_table(stw_context* context, const stw_embedder* embedder,
                              stw_tensor** out) {
  return api::run(context, "embedder_table", out,
                  [&](api::Arguments) { return static_embedder(embedder).table(); });
}

stw_status stw_embedder_trainable(stw_context* context, const stw_embedder* embedder,
                                  stw_embedder** out) {
  return with_table(context, "embedder_trainable", embedder, out, [&](const stw::Tensor& values) {
    stw::Tensor table = ops::cast(*context, values, STW_F32);
    stw::autograd::set_requires_grad(table, true);
    return table;
  });
}

stw_status stw_embedder_quantize(stw_context* context, const stw_embedder* embedder, int64_t bits,
                                 stw_embedder** out) {
  return with_table(context, "embedder_quantize", embedder, out, [&](const stw::Tensor& values) {
    return ops::quantize_rows(*context, values, bits);
  });
}

stw_status stw_embedder_save(stw_context* context, const stw_embedder* embedder,
                             const char* folder) {
  return api::run(context, "embedder_save", [&](api::Arguments) {
    static_embedder(embedder).save(*context, api::required(folder, "folder"));
  });
}

stw_status stw_embedder_save_files(stw_context* context, const stw_embedder* embedder,
                                   stw_archive** out) {
  return api::run(context, "embedder_save_files", out, [&](api::Arguments) {
    return stw::Ref<stw_archive>::adopt(new stw_archive(static_embedder(embedder).files(*context)));
  });
}
