#include "io/zip_reader.hpp"

#include <zlib.h>

#include <memory>

#include "io/zip_records.hpp"

namespace stw::io {
namespace {

// Small enough that each piece is still in the cache when its checksum is computed.
constexpr int64_t kPieceBytes = 1 << 17;
// A member that claims to grow more than this is first inflated and discarded, to prove its size
// before memory is allocated for it. Such members are the quickest to inflate.
constexpr int64_t kTrustedRatio = 4;

// One pass over a member.
class MemberStream {
 public:
  MemberStream(const Source& zip, const ZipEntry& entry, int64_t start)
      : zip_(zip), entry_(entry), next_(start), end_(start + entry.stored_size), left_(entry.size) {
    if (entry.method != zip::kDeflated) return;
    input_.resize(static_cast<size_t>(std::min(entry.stored_size, kPieceBytes)));
    if (inflateInit2(&inflater_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  MemberStream(const MemberStream&) = delete;
  MemberStream& operator=(const MemberStream&) = delete;
  ~MemberStream() { inflateEnd(&inflater_); }

  void read(int64_t bytes, void* to) {
    for (int64_t done = 0; done < bytes; done += kPieceBytes) {
      read_piece(std::min(bytes - done, kPieceBytes), static_cast<Bytef*>(to) + done);
    }
  }

  void skip_to_end() {
    std::string piece(static_cast<size_t>(std::min(left_, kPieceBytes)), '\0');
    while (left_ > 0) read(std::min(left_, kPieceBytes), piece.data());
  }

 private:
  void read_piece(int64_t bytes, Bytef* to) {
    const bool deflated = entry_.method == zip::kDeflated;
    if (!deflated) {
      fetch(bytes, to);
    } else if (inflate_into(bytes, to) < bytes) {
      refuse("it inflates to less than its ", entry_.size, " bytes");
    }
    checksum_ = crc32(checksum_, to, static_cast<uInt>(bytes));
    left_ -= bytes;
    if (left_ > 0) return;
    if (Bytef beyond = 0; deflated && inflate_into(1, &beyond) > 0) {
      refuse("it inflates to more than its ", entry_.size, " bytes");
    }
    if (checksum_ != entry_.checksum) refuse("it is damaged: its checksum is wrong");
  }

  void fetch(int64_t bytes, void* to) { zip_.read(std::exchange(next_, next_ + bytes), bytes, to); }

  // Returns the number of bytes, which is lower only at the stream's end.
  int64_t inflate_into(int64_t bytes, Bytef* to) {
    inflater_.next_out = to;
    inflater_.avail_out = static_cast<uInt>(bytes);
    for (int status = Z_OK; status != Z_STREAM_END && inflater_.avail_out > 0;) {
      if (inflater_.avail_in == 0) {
        inflater_.next_in = reinterpret_cast<Bytef*>(input_.data());
        inflater_.avail_in = static_cast<uInt>(std::min(end_ - next_, kPieceBytes));
        fetch(inflater_.avail_in, input_.data());
      }
      status = inflate(&inflater_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse("its deflated data is damaged: ", inflater_.msg ? inflater_.msg : "it ends early");
      }
    }
    return bytes - inflater_.avail_out;
  }

  const Source& zip_;
  const ZipEntry& entry_;
  int64_t next_, end_;  // of the stored bytes, in the zip
  int64_t left_;
  uLong checksum_ = 0;
  std::string input_;
  z_stream inflater_{};
};

int64_t data_start(const Source& zip, const ZipEntry& entry) {
  zip::LocalHeader header;
  constexpr int64_t kHeaderBytes = sizeof header;
  constexpr const char* kNoRoom = "it runs into another member, or into the directory";
  if (entry.end - entry.begin < kHeaderBytes) refuse(kNoRoom);
  zip.read(entry.begin, kHeaderBytes, &header);
  if (header.signature != zip::LocalHeader::kSignature) refuse("its zip header is damaged");
  const int64_t name_start = entry.begin + kHeaderBytes;
  const int64_t start = name_start + header.member.name_bytes + header.member.extra_bytes;
  if (entry.end - start < entry.stored_size) refuse(kNoRoom);
  if (zip.text(name_start, header.member.name_bytes) != entry.name) {
    refuse("its zip header has another name than the directory");
  }
  return start;
}

}  // namespace

void ZipReader::charge_growth(const ZipEntry& entry) {
  const int64_t excess = std::max<int64_t>(entry.size - kFreeRatio * entry.stored_size, 0);
  if (excess > spare_bytes_) {
    refuse("its ", entry.stored_size, " bytes would inflate to ", entry.size,
           ", past the limit of ", kFreeRatio, " times and ", kSpareBytes,
           " bytes more a file; save it uncompressed");
  }
  spare_bytes_ -= excess;
}

Tensor ZipReader::stored_bytes(const ZipEntry& entry) const {
  if (entry.flags & zip::kEncryptedFlag) return {};  // its key depends on headers that are not kept
  try {
    return zip_.tensor(data_start(zip_, entry), STW_U8, {entry.stored_size});
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return {};
  }
}

Source ZipReader::open(const ZipEntry& entry) {
  if (entry.flags & zip::kEncryptedFlag) refuse("it is encrypted");
  const bool stored = entry.method == zip::kStored;
  if (!stored && entry.method != zip::kDeflated) {
    refuse("it has zip's compression method ", entry.method, ", and Strewn knows only deflate");
  }
  const int64_t start = data_start(zip_, entry);
  if (stored && entry.size != entry.stored_size) {
    refuse("it should have ", entry.size, " bytes, and ", entry.stored_size, " are stored");
  }
  charge_growth(entry);
  if (entry.size > kTrustedRatio * entry.stored_size)
    MemberStream(zip_, entry, start).skip_to_end();

  const auto read = [stream = std::make_shared<MemberStream>(zip_, entry, start)](
                        int64_t /*offset*/, int64_t bytes, void* to) { stream->read(bytes, to); };
  return {entry.size, read, zip_.read_only, stored ? zip_.mapping : Ref<Storage>(), start};
}

}  // namespace stw::io
