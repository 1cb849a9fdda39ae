#include "models/classifier/embedding.hpp"

#include "ops/quantized.hpp"

namespace stw::models::classifier {
namespace {

constexpr std::string_view kPrefix = "embedder/";

// For any thread, whatever the caller's device and index base.
struct HostContext : Context {
  HostContext() {
    recording = false;
    locker = &own_locker;
  }
  Locker own_locker;
};

// A vector's memory as another type, whose size divides it.
Tensor retyped(const Tensor& vector, stw_dtype dtype) {
  return Tensor::over(vector.get()->storage, vector.data(), dtype,
                      {vector.bytes() / size_of(dtype)}, {1});
}

std::shared_ptr<const Embedding> from_files_of(Context& context, const StaticEmbedder& embedder) {
  const io::Archive files = embedder.files(context);
  io::Archive own;
  for (const auto& [name, file] : files.tensors.entries()) own.tensors.set(name, frozen(file));
  return std::make_shared<const Embedding>(std::move(own));
}

}  // namespace

std::shared_ptr<const Embedding> Embedding::copy_of(Context& context, const Embedder& embedder) {
  const auto* with_table = dynamic_cast<const StaticEmbedder*>(&embedder);
  if (!with_table) {
    fail(STW_ERROR_ARGUMENT, "embedder",
         "the embedder is an encoder, and a classifier can start only from a static table");
  }
  return from_files_of(context, *with_table);
}

std::shared_ptr<const Embedding> Embedding::read(const ModelFile& file) {
  io::Archive files;
  for (const auto& [name, bytes] : file.archive().tensors.entries()) {
    if (!name.starts_with(kPrefix)) continue;
    const stw_dtype dtype = bytes.dtype() == STW_U32 ? STW_U32 : STW_U8;
    const Bytes own(file.tensor(name, dtype, {ModelFile::kAny}));
    files.tensors.set(name.substr(kPrefix.size()), own.snapshot(STW_U8, {own.size()}));
  }
  if (files.tensors.entries().empty()) return nullptr;
  return std::make_shared<const Embedding>(std::move(files));
}

Embedding::Embedding(io::Archive files) : files_(std::move(files)) {
  HostContext host;
  Folder folder = Folder::of_frozen(files_);
  embedder_ = Embedder::read(host, folder, "", "the classifier's embedder");
  if (!dynamic_cast<const StaticEmbedder*>(embedder_.get())) fail_damaged();
}

// A file that is saved as words is aligned, and so its table can be mapped.
void Embedding::save(io::Archive& archive) const {
  for (const auto& [name, bytes] : files_.tensors.entries()) {
    const bool as_words = name.ends_with(".safetensors") && bytes.size() % 4 == 0 &&
                          reinterpret_cast<uintptr_t>(bytes.data()) % 4 == 0;
    archive.tensors.set(join({kPrefix, name}), as_words ? retyped(bytes, STW_U32) : bytes);
  }
}

std::shared_ptr<const Embedding> Embedding::quantized(int64_t bits) const {
  HostContext host;
  const auto& embedder = static_cast<const StaticEmbedder&>(*embedder_);
  const Tensor table = ops::quantize_rows(host, ops::decoded(host, embedder.table()), bits);
  return from_files_of(host, *embedder.with_table(table));
}

Tensor Embedding::embed(std::span<const std::string_view> texts) const {
  HostContext host;
  const auto [bytes, lengths] = text::to_tensors(texts);
  return embedder_->embed(host, text::Texts(bytes, lengths, "texts", "lengths", 0));
}

}  // namespace stw::models::classifier
