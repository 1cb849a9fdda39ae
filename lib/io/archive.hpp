// Named tensors with text metadata.
#pragma once

#include <strewn/archive.h>

#include <memory>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/tensor.hpp"

namespace stw::io {

// A map from names to values, sorted in byte order, whose entries can also be reached by index.
template <class Value>
class Dictionary {
 public:
  using Entry = std::pair<std::string, Value>;

  const std::vector<Entry>& entries() const { return entries_; }

  const Value* find(std::string_view name) const {
    const auto entry = std::ranges::lower_bound(entries_, name, {}, name_of);
    return entry != entries_.end() && entry->first == name ? &entry->second : nullptr;
  }

  void set(std::string_view name, Value value) {
    const auto entry = std::ranges::lower_bound(entries_, name, {}, name_of);
    if (entry != entries_.end() && entry->first == name) {
      entry->second = std::move(value);
    } else {
      entries_.emplace(entry, name, std::move(value));
    }
  }

  void erase(std::string_view name) {
    const auto entry = std::ranges::lower_bound(entries_, name, {}, name_of);
    if (entry != entries_.end() && entry->first == name) entries_.erase(entry);
  }

  const char* name(int64_t index) const {
    return index >= 0 && index < std::ssize(entries_) ? entries_[index].first.c_str() : nullptr;
  }

 private:
  static std::string_view name_of(const Entry& entry) { return entry.first; }

  std::vector<Entry> entries_;
};

struct Leftovers;

// Where an entry's values came from. `storage` is never dereferenced, only compared.
struct Origin {
  const Storage* storage = nullptr;
  int64_t start = 0;
  int64_t parts = 0;  // above 0 if it is one of that many parts of a sharded tensor
};

struct Archive {
  Dictionary<Tensor> tensors;
  Dictionary<std::string> metadata;
  Dictionary<std::string> unreadable;  // members of its file that could not be read, with the cause
  stw_archive_format format = 0;       // of its file
  std::shared_ptr<const Leftovers> leftovers;  // of its file, or null

  Dictionary<Origin> origins;

  const Tensor& tensor(std::string_view name) const {
    const Tensor* found = tensors.find(name);
    if (found) return *found;
    if (const std::string* cause = unreadable.find(name)) {
      fail(STW_ERROR_FORMAT, "name", "cannot read the member \"", name, "\": ", *cause);
    }
    fail(STW_ERROR_NOT_FOUND, "name", "the archive has no tensor \"", name, "\"");
  }
};

}  // namespace stw::io
