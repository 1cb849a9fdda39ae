// Standard output, or a file that takes its name only when it is whole.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "tables/interrupts.hpp"

namespace command {

class OutputFile {
 public:
  // "" is standard output.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Not a pipe or a terminal.
  bool is_regular() const;
  bool is_terminal() const;

  void write(std::string_view bytes);
  // Without this call, an earlier file of that name stays as it was.
  void finish();

 private:
  void require(bool succeeded) const;

  std::string name_, target_, temporary_;
  std::optional<RemovedOnInterrupt> removal_;
  FILE* file_ = stdout;
};

}  // namespace command
