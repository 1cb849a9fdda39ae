// A file with no name in the system's folder for temporary files. It goes when it is closed, or
// when the process ends in any way.
#pragma once

#include <cstdint>

namespace stw::io {

class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void write(int64_t offset, int64_t bytes, const void* from);
  void read(int64_t offset, int64_t bytes, void* to) const;

 private:
  int descriptor_;
};

}  // namespace stw::io
