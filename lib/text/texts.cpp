#include "text/texts.hpp"

#include <exception>

#include "core/threads.hpp"
#include "keys/batch.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"
#include "text/utf8.hpp"

namespace stw::text {
namespace {

// About 10 microseconds of tokenizing, of which a share's own buffers take a twentieth.
constexpr int64_t kShareBytes = 3072;

Tensor offsets_between_zeros(std::string_view bytes, const char* name, const char* lengths_name) {
  if (!bytes.empty() && bytes.back() != 0) {
    fail(STW_ERROR_ARGUMENT, name, "with no ", lengths_name, ", the last of ", name,
         " must end with a zero byte");
  }
  Vector<int64_t> offsets = {0};
  for (size_t start = 0; start < bytes.size();) {
    start = bytes.find('\0', start) + 1;
    offsets.push_back(static_cast<int64_t>(start));
  }
  Context host;
  return ops::upload(host, STW_I64, {std::ssize(offsets)}, offsets.data());
}

}  // namespace

Texts::Texts(const Tensor& bytes, const Tensor& lengths, const char* name, const char* lengths_name,
             int64_t base)
    : gap_(lengths ? 0 : 1), name_(name), base_(base) {
  ops::require_type(bytes, STW_U8, name);
  ops::require_ndim(bytes, 1, name);
  if (lengths) ops::require_ndim(lengths, 1, lengths_name);
  bytes_ = ops::contiguous_on_host(bytes, STW_U8);
  offsets_ = lengths
                 ? keys::offsets_from(lengths, bytes.size(), base, name, lengths_name)
                 : offsets_between_zeros({bytes_.data<char>(), static_cast<size_t>(bytes.size())},
                                         name, lengths_name);
}

Vector<std::string_view> Texts::views(int64_t first, int64_t last) const {
  Vector<std::string_view> list(static_cast<size_t>(last - first));
  for (std::string_view& text : list) text = (*this)[first++];
  return list;
}

void Texts::check(int64_t first, int64_t last) const {
  // They lie together, so one pass checks them all, if no character spans two texts.
  const int64_t size = bytes_before(last) - bytes_before(first);
  const std::string_view all(bytes_.data<char>() + bytes_before(first), static_cast<size_t>(size));
  bool is_fine = size <= kMaxTextBytes && valid_prefix(all) == all.size();
  for (int64_t i = first; i < last && is_fine; ++i)
    is_fine = (*this)[i].empty() || !is_continuation((*this)[i][0]);
  for (int64_t i = first; i < last && !is_fine; ++i) {
    const std::string_view text = (*this)[i];
    if (std::ssize(text) > kMaxTextBytes) {
      keys::fail_at(STW_ERROR_ARGUMENT, name_, i, base_, std::ssize(text), kMaxTextBytes,
                    join({text.size(), " bytes long, and the limit is ", kMaxTextBytes}));
    }
    const auto valid = static_cast<int64_t>(valid_prefix(text));
    if (valid < std::ssize(text)) {
      keys::fail_at(STW_ERROR_ARGUMENT, name_, i, base_, valid + base_, std::ssize(text),
                    join({"not valid UTF-8, at byte ", valid + base_}));
    }
  }
}

Texts Texts::after(std::string_view prefix) const {
  check(0, count());
  std::vector<std::string> longer(static_cast<size_t>(count()));
  for (int64_t i = 0; i < count(); ++i) longer[i] = join({prefix, (*this)[i]});
  const auto [bytes, lengths] =
      to_tensors(std::vector<std::string_view>(longer.begin(), longer.end()));
  return {bytes, lengths, name_, "lengths", base_};
}

std::array<Tensor, 2> to_tensors(std::span<const std::string_view> texts) {
  std::string bytes;
  std::vector<int64_t> offsets = {0};
  for (const std::string_view text : texts) offsets.push_back(std::ssize(bytes += text));
  return keys::to_tensors({bytes.data(), offsets.data(), std::ssize(texts)}, {});
}

std::vector<Share> shares_of(const Texts& texts, const Texts* pairs, int64_t text_cost) {
  const auto work_before = [&](int64_t position) {
    return texts.bytes_before(position) + (pairs ? pairs->bytes_before(position) : 0) +
           position * text_cost;
  };
  // A large batch has larger shares, which still leave each thread dozens.
  const int64_t work = std::clamp(work_before(texts.count()) / (32 * threads::budget()),
                                  kShareBytes, 16 * kShareBytes);
  std::vector<Share> shares;
  for (int64_t first = 0, last = 0; first < texts.count(); first = last) {
    const int64_t enough = work_before(first) + work;
    while (last < texts.count() && work_before(last) < enough) ++last;
    shares.push_back({first, last});
  }
  return shares;
}

void in_parallel(size_t count, const std::function<void(size_t place, int64_t worker)>& task) {
  if (count == 1) return task(0, 0);
  std::vector<std::exception_ptr> failures(count);
  auto guarded = [&](int64_t place, int64_t worker) {
    try {
      task(static_cast<size_t>(place), worker);
    } catch (const std::exception&) {
      failures[static_cast<size_t>(place)] = std::current_exception();
    }
  };
  const auto run = [](void* closure, int64_t place, int64_t worker) {
    (*static_cast<decltype(guarded)*>(closure))(place, worker);
  };
  threads::run_tasks(static_cast<int64_t>(count), threads::kMaxThreads, run, &guarded);
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace stw::text
