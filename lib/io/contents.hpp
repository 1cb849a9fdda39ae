// What a format writes: text and tensors in turn. A tensor is contiguous and fetched from its
// device only when its turn comes, so a save holds at most one such copy. It is a snapshot, or the
// caller's own, and is read with no lock.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/tensor.hpp"
#include "io/file.hpp"

namespace stw::io {

class Contents {
 public:
  void append(std::string text, Tensor values = {});
  void append(const Contents& other);

  int64_t size() const { return size_; }
  void write(const std::function<void(const void* data, int64_t bytes)>& sink) const;
  void write_to(AtomicFile& file) const;
  // As a u8 vector on the host.
  Tensor as_tensor() const;

 private:
  struct Part {
    std::string text;
    Tensor values;
  };

  std::vector<Part> parts_;
  int64_t size_ = 0;
};

// Where the formats start a table, so that its mapped rows start on a cache line.
constexpr int64_t kDataAlignment = 64;

// The bytes from `position` to the next such place.
constexpr size_t padding_after(uint64_t position) { return -position % kDataAlignment; }

// The low `bytes` of a number, the least significant first.
std::string little_endian(int64_t number, int bytes);

}  // namespace stw::io
