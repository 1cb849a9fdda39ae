#include <strewn/archive.h>

#include "api/call.hpp"
#include "io/formats.hpp"
#include "io/metadata.hpp"
#include "io/safetensors_header.hpp"
#include "ops/checks.hpp"
#include "ops/snapshot.hpp"

namespace api = stw::api;
namespace io = stw::io;
using api::is_valid;

namespace {

stw::Ref<stw_archive> handle_for(io::Archive archive) {
  return stw::Ref<stw_archive>::adopt(new stw_archive(std::move(archive)));
}

const char* text(const char* value, const char* argument) {
  io::require_utf8(api::required(value, argument), argument);
  return value;
}

}  // namespace

stw_status stw_archive_create(stw_context* context, stw_archive** out) {
  return api::run(context, "archive_create", out, [](api::Arguments) { return handle_for({}); });
}

void stw_archive_retain(stw_archive* archive) { api::retain(archive); }
void stw_archive_release(stw_archive* archive) { api::release(archive); }

stw_status stw_archive_set_tensor(stw_context* context, stw_archive* archive, const char* name,
                                  const stw_tensor* tensor) {
  return api::run(context, "archive_set_tensor", [&](api::Arguments read) {
    stw_archive& target = api::object(archive, "archive");
    if (std::string_view(text(name, "name")) == io::kMetadataName) {
      stw::fail(STW_ERROR_ARGUMENT, "name", "the name ", name, " is reserved");
    }
    const stw::Tensor given = read.foreign(tensor, "tensor");
    if (!target.origins.find(name)) target.origins.set(name, {});
    target.checkpoint.add(*context, target.tensors, name, given);
    target.origins.set(name, {&given.storage(), given.start()});
    target.unreadable.erase(name);
  });
}

stw_status stw_archive_tensor(stw_context* context, const stw_archive* archive, const char* name,
                              stw_tensor** out) {
  return api::run(context, "archive_tensor", out, [&](api::Arguments) {
    const io::Archive& source = api::object(archive, "archive");
    const stw::Tensor& entry = source.tensor(api::required(name, "name"));
    stw::Access access(*context);
    access.share(entry).lock();
    return stw::ops::snapshot(*context, entry, stw::Storage::Keeper::kNew);
  });
}

int64_t stw_archive_tensor_count(const stw_archive* archive) {
  return is_valid(archive) ? std::ssize(archive->tensors.entries()) : 0;
}

const char* stw_archive_tensor_name(const stw_archive* archive, int64_t index) {
  return is_valid(archive) ? archive->tensors.name(index) : nullptr;
}

const char* stw_archive_unreadable_name(const stw_archive* archive, int64_t index) {
  return is_valid(archive) ? archive->unreadable.name(index) : nullptr;
}

const char* stw_archive_unreadable_cause(const stw_archive* archive, const char* name) {
  const std::string* cause = is_valid(archive) && name ? archive->unreadable.find(name) : nullptr;
  return cause ? cause->c_str() : nullptr;
}

stw_archive_format stw_archive_source_format(const stw_archive* archive) {
  return is_valid(archive) ? archive->format : 0;
}

stw_status stw_archive_set_metadata(stw_context* context, stw_archive* archive, const char* key,
                                    const char* value) {
  return api::run(context, "archive_set_metadata", [&](api::Arguments) {
    io::Archive& target = api::object(archive, "archive");
    if (std::string_view(text(key, "key")).starts_with(io::kReservedPrefix)) {
      stw::fail(STW_ERROR_ARGUMENT, "key", "key \"", key, "\" starts with \"", io::kReservedPrefix,
                "\", which is reserved");
    }
    target.metadata.set(key, text(value, "value"));
  });
}

const char* stw_archive_metadata(const stw_archive* archive, const char* key) {
  const std::string* value = is_valid(archive) && key ? archive->metadata.find(key) : nullptr;
  return value ? value->c_str() : nullptr;
}

int64_t stw_archive_metadata_count(const stw_archive* archive) {
  return is_valid(archive) ? std::ssize(archive->metadata.entries()) : 0;
}

const char* stw_archive_metadata_key(const stw_archive* archive, int64_t index) {
  return is_valid(archive) ? archive->metadata.name(index) : nullptr;
}

stw_status stw_archive_save(stw_context* context, const stw_archive* archive, const char* path) {
  return api::run(context, "archive_save", [&](api::Arguments) {
    const io::Archive& source = api::object(archive, "archive");
    io::save(source, api::required(path, "path"));
  });
}

stw_status stw_archive_save_bytes(stw_context* context, const stw_archive* archive,
                                  stw_archive_format format, stw_tensor** out) {
  return api::run(context, "archive_save_bytes", out, [&](api::Arguments) {
    return io::save_bytes(api::object(archive, "archive"), format);
  });
}

stw_status stw_archive_load(stw_context* context, const char* path, stw_archive** out) {
  return api::run(context, "archive_load", out, [&](api::Arguments) {
    return handle_for(io::load(api::required(path, "path")));
  });
}

stw_status stw_archive_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                  stw_archive** out) {
  return api::run(context, "archive_load_bytes", out, [&](api::Arguments) {
    stw::ops::require_count(size, "size");
    if (size > 0) api::required(bytes, "bytes");
    return handle_for(io::load_bytes(bytes, size));
  });
}

stw_status stw_archive_map(stw_context* context, const char* path, stw_archive** out) {
  return api::run(context, "archive_map", out,
                  [&](api::Arguments) { return handle_for(io::map(api::required(path, "path"))); });
}
