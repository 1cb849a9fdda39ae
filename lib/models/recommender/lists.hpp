// The rows of a sparse matrix as a model keeps them, to be replaced one at a time.
#pragma once

#include "models/common/model_file.hpp"
#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

// Like an Array, they are copied on write.
class Lists {
 public:
  Lists() = default;
  Lists(const Sparse& sparse, bool has_ratings);
  Lists(const ModelFile& file, const std::string& prefix, bool has_ratings);
  void save(io::Archive& archive, const std::string& prefix) const;

  // Its ids are checked to be below `columns`. A row that it lacks, such as kMissing, is empty.
  List at(int64_t row, int64_t columns) const;
  bool is_empty() const;
  // Those of the first `rows` rows.
  Entries entries(int64_t rows, int64_t columns) const;

  using Changes = Vector<std::pair<int64_t, Draft>>;
  void reserve(const Changes& changes);
  void apply(const Changes& changes) noexcept;

 private:
  // A list that outgrows its room moves to the end, with room for half as many again.
  static int64_t room_for(int64_t size) { return size + size / 2; }
  int64_t room(int64_t row) const { return row < rooms_.size() ? rooms_[row] : 0; }

  Array<int64_t> starts_;
  Array<int32_t> sizes_, rooms_, ids_;
  Array<float> weights_, ratings_;
  bool has_ratings_ = false;
};

}  // namespace stw::models::recommender
