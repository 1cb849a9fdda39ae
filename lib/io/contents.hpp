// The contents of a file to be written, as a sequence of text and tensors. A tensor is made
// contiguous and fetched from its device only when it is written, so a save holds at most one such
// copy. Tensors are read with no lock, so each must be a snapshot or private to the caller.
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

// The formats align tensor data to this, so that a mapped table starts on a cache line.
constexpr int64_t kDataAlignment = 64;

// The number of bytes from `position` to the next multiple of kDataAlignment.
constexpr size_t padding_after(uint64_t position) { return -position % kDataAlignment; }

// The low `bytes` of a number, the least significant first.
std::string little_endian(int64_t number, int bytes);

}  // namespace stw::io
