// Keys and their rows, for many threads at once. Rows count from 0 here.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "core/context.hpp"
#include "io/archive.hpp"
#include "keys/key_set.hpp"

namespace stw::keys {

constexpr int64_t kNoRow = -1;

class KeyMap {
 public:
  struct Contents {
    stw_key_type type;
    int64_t reserved_rows;
    int64_t unknown_row;
    KeySet keys;  // of the rows after the reserved ones

    int64_t row_count() const { return reserved_rows + keys.size(); }
  };

  // With no keys. It checks its arguments.
  static Contents empty(stw_key_type type, int64_t reserved_rows);

  explicit KeyMap(Contents contents) : contents_(std::move(contents)) {}

  // These two never change.
  stw_key_type type() const { return contents_.type; }
  int64_t reserved_rows() const { return contents_.reserved_rows; }

  int64_t row_count() const;
  int64_t unknown_row() const;
  Contents copy() const;

  // As in <strewn/key_map.h>, by the context's index base.
  void set_unknown_row(const Context& context, int64_t row);
  Tensor find(Context& context, const Batch& batch) const;
  Tensor contains(Context& context, const Batch& batch) const;
  std::array<Tensor, 2> keys(const Context& context, const Tensor& rows) const;

  // stored.cpp
  void save(io::Dictionary<Tensor>& tensors, const std::string& prefix) const;
  // `name` is for a message.
  static Contents load(const io::Dictionary<Tensor>& tensors, const std::string& prefix,
                       std::string_view name);

  // One change, which is prepared and then made. Other changes wait for it, and lookups only for
  // `commit` and for room to be made.
  class Change {
   public:
    explicit Change(KeyMap& map)
        : map_(map), turn_(map.change_mutex_), keys_(map.type()), unknown_row_(map.unknown_row()) {}

    // Gives the positions in `keys` of those that will take the next rows.
    Vector<int64_t> add(const KeyList& keys);
    // `kept` rises, and has the reserved rows and the unknown row.
    void keep(std::span<const int64_t> kept);
    void commit() noexcept;

   private:
    KeyMap& map_;
    std::lock_guard<std::mutex> turn_;
    KeySet keys_;  // the new ones, or all that are kept
    bool replaces_ = false;
    int64_t unknown_row_;
  };

 private:
  std::shared_lock<std::shared_mutex> lock_to_read() const;
  std::unique_lock<std::shared_mutex> lock_to_write();

  Contents contents_;
  std::mutex change_mutex_;
  mutable std::shared_mutex contents_mutex_;
  // A steady stream of readers would keep a writer out of a shared mutex for good. So a writer that
  // waits holds this gate, and new readers queue at it.
  mutable std::mutex gate_;
  std::atomic<bool> writer_waits_{false};
};

}  // namespace stw::keys
