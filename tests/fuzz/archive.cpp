// Reads safetensors, npy and npz, with the key maps in them, and saves what it has read.
#include "target.hpp"

namespace strewn::tests {
namespace {

void exercise(const Context& context, std::span<const uint8_t> bytes) {
  const Archive archive = Archive::load_bytes(context, bytes);
  for (const char* prefix : {"users.", "words."}) {
    stw_key_map* map = nullptr;
    stw_key_map_load(context.get(), archive.get(), prefix, &map);
    stw_key_map_release(map);
  }
  const Tensor saved = archive.save_bytes(context, archive.source_format());
  stw_archive* again = nullptr;
  const stw_status status =
      stw_archive_load_bytes(context.get(), saved.data(), saved.size(), &again);
  require(status == STW_OK || status == STW_ERROR_MEMORY, stw_error_message(context.get()));
  stw_archive_release(again);
}

}  // namespace
}  // namespace strewn::tests

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace strewn::tests;
  return fuzz([&](const strewn::Context& context) { exercise(context, {bytes, size}); });
}
