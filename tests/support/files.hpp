// Files that a test writes, and safetensors bytes made without the library.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/numbers.hpp"

namespace strewn::tests {

// A fresh folder that is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // The name is UTF-8, which a `path` would not assume on Windows.
  std::string operator/(const std::string& name) const { return (path_ / "").string() + name; }
  std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& contents);

// The length of `header`, the header and the data.
std::string safetensors(const std::string& header, const Bytes& data = {});

}  // namespace strewn::tests
