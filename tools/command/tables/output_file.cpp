#include "tables/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace command {

OutputFile::OutputFile(const std::string& path) : name_(path.empty() ? "standard output" : path) {
  if (path.empty()) return;
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    file_ = std::fopen(path.c_str(), "wb");
    require(file_ != nullptr);
    return;
  }
  target_ = std::filesystem::weakly_canonical(path).string();
  temporary_ = target_ + "." + std::to_string(getpid()) + ".tmp";
  removal_.emplace(temporary_);
  file_ = std::fopen(temporary_.c_str(), "wbx");
  require(file_ != nullptr);
  if (exists) fchmod(fileno(file_), old.st_mode);
}

OutputFile::~OutputFile() {
  if (file_ != stdout) std::fclose(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool OutputFile::is_regular() const {
  struct stat status {};
  return fstat(fileno(file_), &status) == 0 && S_ISREG(status.st_mode);
}

bool OutputFile::is_terminal() const { return isatty(fileno(file_)) != 0; }

void OutputFile::write(std::string_view bytes) {
  require(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void OutputFile::finish() {
  require(std::fflush(file_) == 0);
  if (temporary_.empty()) return;
  require(fsync(fileno(file_)) == 0 && std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

void OutputFile::require(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
}

}  // namespace command
