// Batches of texts through a tokenizer, and their ids into tensors.

#include <algorithm>

#include "text/tokenizer.hpp"

namespace stw::text {
namespace {

// The ids that a template leaves for the texts.
size_t room_in(const Template& layout, int64_t max_length) {
  if (max_length == 0) return SIZE_MAX;
  const auto limit = static_cast<size_t>(std::min<int64_t>(max_length, INT32_MAX));
  if (limit < layout.special_count()) {
    fail(STW_ERROR_ARGUMENT, "max_length", "max_length is ", max_length,
         ", and the special tokens take ", layout.special_count());
  }
  return limit - layout.special_count();
}

int64_t* widen(std::span<const TokenId> ids, int64_t base, int64_t* out) {
  for (const TokenId id : ids) *out++ = id + base;
  return out;
}

}  // namespace

Encoded Tokenizer::encode(const Context& context, const Texts& texts, const Texts* pairs,
                          const EncodeSettings& settings) const {
  if (pairs && pairs->count() != texts.count())
    fail(STW_ERROR_SHAPE, "pairs", "pairs has ", pairs->count(), " texts, and texts has ",
         texts.count());
  const Template& whole = pairs ? pair_ : single_;
  const Template layout = settings.special_tokens ? whole : whole.without_special_tokens();
  const size_t room = room_in(layout, settings.truncation.max_length);
  Encoded encoded;
  encoded.shares_ = shares_of(texts, pairs);
  encoded.parts_.resize(encoded.shares_.size());
  in_parallel(encoded.shares_.size(), [&](size_t place, int64_t worker) {
    const auto [first, last] = encoded.shares_[place];
    texts.check(first, last);
    if (pairs) pairs->check(first, last);
    Pipeline::Encoder encoder(pipeline_, context.serial + worker);
    Encoded::Part part;  // apart from its neighbours, which other threads write
    part.ends.reserve(static_cast<size_t>(last - first));
    part.ids.room(static_cast<size_t>((texts.bytes_before(last) - texts.bytes_before(first)) / 3));
    Ids own;
    for (int64_t i = first; i < last; ++i) {
      own.clear();
      encoder.encode(texts[i], own);
      const size_t middle = own.size();
      if (pairs) encoder.encode((*pairs)[i], own);
      std::span<const TokenId> one(own.begin(), middle), other(own.begin() + middle, own.end());
      settings.truncation.apply(room, one, other);
      layout.apply(one, other, part.ids, settings.type_ids ? &part.type_ids : nullptr);
      part.ends.push_back(static_cast<uint32_t>(part.ids.size()));
    }
    encoded.parts_[place] = std::move(part);
  });
  return encoded;
}

std::vector<Encoded::Row> Encoded::rows() const {
  std::vector<Row> rows;
  rows.reserve(static_cast<size_t>(count()));
  for (const auto& [ids, type_ids, ends] : parts_) {
    for (size_t start = 0; const size_t end : ends) {
      rows.push_back({{ids.begin() + start, end - start}, {type_ids.begin() + start, end - start}});
      start = end;
    }
  }
  return rows;
}

std::array<Tensor, 2> Encoded::as_bags(int64_t base) const {
  std::vector<int64_t> starts = {0};
  for (const Part& part : parts_) starts.push_back(starts.back() + std::ssize(part.ids));
  const Tensor ids = Tensor::allocate(nullptr, STW_I64, {starts.back()});
  const Tensor offsets = Tensor::allocate(nullptr, STW_I64, {count()});
  in_parallel(parts_.size(), [&](size_t place, int64_t /*worker*/) {
    widen(parts_[place].ids, base, ids.data<int64_t>() + starts[place]);
    int64_t* offset = offsets.data<int64_t>() + shares_[place].first;
    for (uint32_t start = 0; const uint32_t end : parts_[place].ends)
      *offset++ = base + starts[place] + std::exchange(start, end);
  });
  return {ids, offsets};
}

std::array<Tensor, 3> padded(std::span<const Encoded::Row> rows, const Padding& padding,
                             int64_t base) {
  constexpr size_t kElementsPerTask = 16384;
  int64_t longest = 0;
  for (const Encoded::Row& row : rows) longest = std::max<int64_t>(longest, std::ssize(row.ids));
  const auto length = static_cast<size_t>(padding.length_for(longest));
  std::array<Tensor, 3> out;
  for (Tensor& tensor : out)
    tensor = Tensor::allocate(nullptr, STW_I64, {std::ssize(rows), static_cast<int64_t>(length)});
  const size_t per_task = kElementsPerTask / (length + 1) + 1;
  in_parallel((rows.size() + per_task - 1) / per_task, [&](size_t task, int64_t /*worker*/) {
    for (size_t i = task * per_task; i < std::min((task + 1) * per_task, rows.size()); ++i) {
      const size_t size = rows[i].ids.size();
      const auto start_of_text = [&](const Tensor& tensor, int64_t filler) {
        int64_t* row = tensor.data<int64_t>() + i * length;
        std::fill_n(row + (padding.on_left ? 0 : size), length - size, filler);
        return row + (padding.on_left ? length - size : 0);
      };
      widen(rows[i].ids, base, start_of_text(out[0], padding.id + base));
      std::fill_n(start_of_text(out[1], 0), size, 1);
      widen(rows[i].type_ids, base, start_of_text(out[2], padding.type_id + base));
    }
  });
  return out;
}

}  // namespace stw::text
