#include "io/scratch_file.hpp"

#include <unistd.h>

#include "core/error.hpp"
#include "core/system/files.hpp"

namespace stw::io {
namespace {

[[noreturn]] void fail_scratch(const char* verb, int code = errno) {
  fail(STW_ERROR_IO, "", "cannot ", verb,
       " a temporary file: ", std::generic_category().message(code));
}

// Calls `transfer(done, bytes)` until it has moved them all.
template <class Transfer>
void transfer_all(const char* verb, int64_t bytes, const Transfer& transfer) {
  for (int64_t done = 0; done < bytes;) {
    const int64_t moved =
        transfer(done, static_cast<size_t>(std::min<int64_t>(bytes - done, 1 << 30)));
    if (moved == 0) fail_scratch(verb, EIO);
    if (moved < 0 && errno != EINTR) fail_scratch(verb);
    done += std::max<int64_t>(moved, 0);
  }
}

}  // namespace

ScratchFile::ScratchFile() : descriptor_(system::create_unnamed()) {
  if (descriptor_ < 0) fail_scratch("create");
}

ScratchFile::~ScratchFile() { close(descriptor_); }

void ScratchFile::write(int64_t offset, int64_t bytes, const void* from) {
  transfer_all("write", bytes, [&](int64_t done, size_t size) {
    return system::write_at(descriptor_, offset + done, size,
                            static_cast<const char*>(from) + done);
  });
}

void ScratchFile::read(int64_t offset, int64_t bytes, void* to) const {
  transfer_all("read", bytes, [&](int64_t done, size_t size) {
    return system::read_at(descriptor_, offset + done, size, static_cast<char*>(to) + done);
  });
}

}  // namespace stw::io
