#include "tables/spool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace command {
namespace {

void require_spooled(bool succeeded) {
  if (succeeded) return;
  throw std::system_error(errno, std::generic_category(), "cannot use a temporary file in TMPDIR");
}

}  // namespace

Spool::~Spool() {
  if (mapped_) munmap(mapped_, size_);
}

void Spool::append(std::string_view bytes) {
  if (!file_) {
    std::string path = (std::filesystem::temp_directory_path() / "strewn-XXXXXX").string();
    const int descriptor = mkstemp(path.data());
    require_spooled(descriptor >= 0 && unlink(path.c_str()) == 0);
    file_.reset(fdopen(descriptor, "w+b"));
  }
  require_spooled(file_ && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
  size_ += bytes.size();
}

std::string_view Spool::map() {
  if (size_ == 0) return "";
  require_spooled(std::fflush(file_.get()) == 0);
  void* start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(file_.get()), 0);
  require_spooled(start != MAP_FAILED);
  mapped_ = start;
  return {static_cast<const char*>(start), size_};
}

}  // namespace command
