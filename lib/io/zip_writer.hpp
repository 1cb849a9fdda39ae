// Writes a zip of uncompressed members, each of which starts on a cache line. It is always zip64,
// so that small files and huge ones share one code path.
#pragma once

#include "io/contents.hpp"
#include "io/zip_directory.hpp"

namespace stw::io {

class ZipWriter {
 public:
  void add(const std::string& name, const Contents& member);
  // A member of another zip, which stays compressed if it was.
  void add_stored(const ZipEntry& entry, const Tensor& bytes);
  Contents finish(std::string_view comment) &&;

 private:
  void add_entry(const ZipEntry& entry, const Contents& member);

  Contents contents_;
  std::string directory_;
  int64_t count_ = 0;
};

}  // namespace stw::io
