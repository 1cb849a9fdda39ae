// Bytes that wait in a temporary file without a name, since they may be more than memory holds.
#pragma once

#include <cstdio>
#include <memory>
#include <string_view>

namespace command {

class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  void append(std::string_view bytes);
  // All of them, for as long as the spool lives. Call it once, after the last `append`.
  std::string_view map();

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  size_t size_ = 0;
  void* mapped_ = nullptr;
};

}  // namespace command
