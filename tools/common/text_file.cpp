#include "text_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "unicode.hpp"

namespace tools {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Small enough to stay in the L2 cache between the passes over it.
constexpr size_t kBlockBytes = 1 << 17;
// An unclosed quotation mark must not make one row of a file that is larger than memory.
constexpr size_t kMaxRowMegabytes = 64;

int leave_open(FILE*) { return 0; }

}  // namespace

TextStream::TextStream(const std::string& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path),
      encoding_(encoding),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"),
            path == "-" ? leave_open : std::fclose) {
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  if (encoding.empty() || encoding == "UTF-8") return;
  iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
  if (decoder == reinterpret_cast<iconv_t>(-1)) {
    throw std::runtime_error("no encoding is named " + encoding + "; `iconv -l` lists them");
  }
  decoder_.reset(decoder);
}

bool TextStream::refill() {
  if (std::feof(file_.get())) return false;
  const size_t passed = cursor.rest.data() ? cursor.rest.data() - text_.data() : 0;
  text_.erase(0, passed);
  checked_ -= passed;

  size_t whole = 0;
  while (whole <= checked_ && read_block()) {
    // No text has a zero byte, so the rest of a binary file need not be read to refuse it.
    whole = text_.find('\0', checked_) != text_.npos ? text_.size() : text_.rfind('\n') + 1;
  }
  if (std::feof(file_.get())) {
    if (!text_.empty() && !text_.ends_with('\n')) text_ += '\n';
    whole = text_.size();
  }
  const std::string_view added = std::string_view(text_).substr(checked_, whole - checked_);
  if (const size_t at = find_invalid_utf8(added); at != added.npos) {
    fail(checked_ + at, (added[at] == '\0' ? "a zero byte is not text" : "this is not UTF-8 text") +
                            std::string("; save the file as CSV or TSV in UTF-8") +
                            (encoding_.empty() ? "" : ", or name its encoding with --encoding"));
  }
  checked_ = whole;
  cursor.rest = std::string_view(text_).substr(0, whole);
  return true;
}

void TextStream::read_ahead(int64_t lines) {
  while (std::ranges::count(cursor.rest, '\n') < lines && text_.size() < 64 * kBlockBytes &&
         refill()) {
  }
}

double TextStream::share_read() const {
  const double passed = static_cast<double>(bytes_read_) - static_cast<double>(cursor.rest.size());
  return size_ == 0 ? 0 : std::clamp(passed / static_cast<double>(size_), 0.0, 1.0);
}

// False if it was the last.
bool TextStream::read_block() {
  const size_t start = text_.size();
  if (start > kMaxRowMegabytes << 20) {
    fail(0, "a row is longer than the limit of " + std::to_string(kMaxRowMegabytes) +
                " MiB, or a quotation mark is not closed");
  }
  // A long row doubles the block, so that it is not parsed again for each.
  const size_t wanted =
      std::min(std::max(kBlockBytes, start), (kMaxRowMegabytes << 20) + 1 - start);
  std::string& bytes = decoder_ ? undecoded_ : text_;
  bytes.resize(bytes.size() + wanted);
  const size_t count = std::fread(bytes.data() + bytes.size() - wanted, 1, wanted, file_.get());
  if (std::ferror(file_.get())) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  }
  bytes.resize(bytes.size() - wanted + count);

  const bool is_decoded = !decoder_ || decode();
  if (bytes_read_ == 0 && text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  bytes_read_ += count;
  unify_line_ends(start);
  if (!is_decoded) fail(text_.size(), "this is not " + encoding_ + " text; see --encoding");
  return !std::feof(file_.get());
}

// Moves `undecoded_` to the end of `text_`, up to a character that is cut or invalid.
bool TextStream::decode() {
  // No encoding makes more UTF-8 of a byte: TSCII has one for four characters.
  constexpr size_t kMaxGrowth = 12;
  char* input = undecoded_.data();
  size_t left = undecoded_.size();
  size_t room = (left + 1) * kMaxGrowth;
  const auto decoded = std::make_unique_for_overwrite<char[]>(room);
  char* output = decoded.get();
  const bool is_valid =
      iconv(decoder_.get(), &input, &left, &output, &room) != static_cast<size_t>(-1) ||
      (errno == EINVAL && !std::feof(file_.get()));
  text_.append(decoded.get(), output);
  undecoded_.erase(0, undecoded_.size() - left);
  return is_valid;
}

// Each "\r" becomes "\n", and a "\n" after it goes, even if that is in the next block.
void TextStream::unify_line_ends(size_t from) {
  char* kept = text_.data() + from;
  for (std::string_view rest = std::string_view(text_).substr(from); !rest.empty();) {
    if (after_return_ && rest[0] == '\n') rest.remove_prefix(1);
    const size_t length = std::min(rest.find('\r'), rest.size());
    after_return_ = length < rest.size();
    if (kept != rest.data()) std::memmove(kept, rest.data(), length);
    kept += length;
    if (after_return_) *kept++ = '\n';
    rest.remove_prefix(length + after_return_);
  }
  text_.resize(kept - text_.data());
}

void TextStream::fail(size_t at, const std::string& message) const {
  const int64_t line = cursor.line + std::count(text_.data(), text_.data() + at, '\n');
  throw std::runtime_error(at_line(name_, line, message));
}

std::string read_text_file(const std::string& path) {
  std::string text;
  for (TextStream stream(path); stream.refill();) {
    while (!stream.cursor.rest.empty()) text += stream.cursor.take_line();
  }
  return text.empty() ? "\n" : text;
}

std::string at_line(const std::string& path, int64_t line, const std::string& message) {
  return path + ", line " + std::to_string(line) + ": " + message;
}

}  // namespace tools
