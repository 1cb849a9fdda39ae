// The bytes of a zip's members, stored or deflated.
#pragma once

#include "io/zip_directory.hpp"

namespace stw::io {

class ZipReader {
 public:
  explicit ZipReader(const Source& zip) : zip_(zip) {}

  // The source must be read from front to back. Its last read checks the member's checksum.
  Source open(const ZipEntry& entry);
  // The member's raw bytes, still compressed, for copying into another zip. Null if that is
  // impossible.
  Tensor stored_bytes(const ZipEntry& entry) const;

 private:
  // Against zip bombs: a deflated member may grow 100-fold, and all members of a file together by
  // kSpareBytes more. Trained weights deflate by a tenth; the allowance is for mostly zero tensors.
  static constexpr int64_t kFreeRatio = 100;
  static constexpr int64_t kSpareBytes = int64_t{1} << 30;

  void charge_growth(const ZipEntry& entry);

  const Source& zip_;
  int64_t spare_bytes_ = kSpareBytes;
};

}  // namespace stw::io
