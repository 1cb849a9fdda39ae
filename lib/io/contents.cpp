#include "io/contents.hpp"

#include <algorithm>

#include "ops/operands.hpp"

namespace stw::io {

namespace {

// Copies in pieces, so that a concurrent optimizer step waits for at most one piece.
void write_values(const Tensor& values, const std::function<void(const void*, int64_t)>& sink) {
  constexpr int64_t kPieceBytes = 256 << 10;
  const bool may_change = !values.stream() && values.storage().shareable_bytes() > 0;
  const Tensor contiguous = may_change && values.is_contiguous()
                                ? Tensor()
                                : ops::contiguous_on_host(values, values.dtype());
  const Tensor piece =
      contiguous ? Tensor()
                 : Tensor::allocate(nullptr, STW_U8, {std::min(kPieceBytes, values.bytes())});
  for (int64_t done = 0; done < values.bytes(); done += kPieceBytes) {
    const int64_t bytes = std::min(kPieceBytes, values.bytes() - done);
    if (piece) values.storage().read(values.start() + done, bytes, piece.data());
    sink(piece ? piece.data() : contiguous.data<char>() + done, bytes);
  }
}

}  // namespace

void Contents::append(std::string text, Tensor values) {
  size_ = checked_count({size_ + std::ssize(text) + (values ? values.bytes() : 0)});
  parts_.push_back({std::move(text), std::move(values)});
}

void Contents::append(const Contents& other) {
  for (const Part& part : other.parts_) append(part.text, part.values);
}

void Contents::write(const std::function<void(const void*, int64_t)>& sink) const {
  for (const auto& [text, values] : parts_) {
    sink(text.data(), std::ssize(text));
    if (values) write_values(values, sink);
  }
}

void Contents::write_to(AtomicFile& file) const {
  write([&](const void* data, int64_t bytes) { file.write(data, bytes); });
}

Tensor Contents::as_tensor() const {
  Tensor out = Tensor::allocate(nullptr, STW_U8, {size_});
  char* end = out.data<char>();
  write([&](const void* data, int64_t bytes) {
    end = std::copy_n(static_cast<const char*>(data), bytes, end);
  });
  return out;
}

std::string little_endian(int64_t number, int bytes) {
  return {reinterpret_cast<const char*>(&number), static_cast<size_t>(bytes)};
}

}  // namespace stw::io
