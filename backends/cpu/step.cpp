// An optimizer's step over all its parameters.

#include <atomic>
#include <memory>
#include <numeric>

#include "cpu/kernels.hpp"
#include "cpu/merged_gradient.hpp"
#include "cpu/simd/rows.hpp"
#include "cpu/simd/update.hpp"
#include "cpu/step_checks.hpp"

namespace stw::cpu {
namespace {

// The batches of all parameters, as one list of tasks.
class Step {
 public:
  explicit Step(const stw_step_args& args) : entries_(args.count), count_(args.count) {
    std::uninitialized_default_construct_n(entries_.data(), count_);
    try {
      merge_all(args.updates);
    } catch (const Failure&) {
      std::destroy_n(entries_.data(), count_);
      throw;
    }
    for (Entry& entry : std::span(entries_.data(), count_)) {
      entry.first_task = std::exchange(tasks_, tasks_ + entry.gradient->batch_count());
      work_ += entry.gradient->work();
      tile_size_ = std::max(tile_size_, entry.gradient->tile_size());
    }
  }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() { std::destroy_n(entries_.data(), count_); }

  int64_t task_count() const { return tasks_; }

  // Calls `visit(task, gradient, rows, spare_tile)`. Of itself, it fails only before the first
  // call.
  template <class Visit>
  void for_each_tile(const Visit& visit, bool takes_addresses = false) const {
    const int64_t workers = workers_for_step(work_);
    const Scratch<double> tiles(tile_size_, 2 * workers);
    parallel(tasks_, workers, [&](int64_t task, int64_t worker) {
      const auto started = [&](const Entry& entry) { return entry.first_task <= task; };
      const Entry& entry = std::partition_point(&entries_[0], &entries_[count_], started)[-1];
      entry.gradient->visit_batch(task - entry.first_task, tiles.data(2 * worker), takes_addresses,
                                  [&](const simd::GradientRows& rows) {
                                    visit(task, *entry.gradient, rows, tiles.data(2 * worker + 1));
                                  });
    });
  }

 private:
  struct Entry {
    std::optional<MergedGradient> gradient;
    int64_t first_task;
    int64_t alike;  // an earlier entry that names the same rows, or -1
  };

  // With many tables, each is one thread's task. With few, each shares out its own sort.
  void merge_all(const stw_update* updates) {
    constexpr int64_t kMaxLookBack = 8, kWorkPerMember = 32;
    constexpr int64_t kCacheBytes = 512 << 10;
    int64_t members = 0, most = 0, bytes = 0;
    for (int64_t i = 0; i < count_; ++i) {
      int64_t own = 0;
      for (int64_t term = 0; term < updates[i].term_count; ++term)
        own += updates[i].terms[term].indices.count;
      members += own;
      bytes += own * updates[i].width * size_of(updates[i].parameter.dtype);
      most = std::max(most, own);
      entries_[i].alike = -1;
      for (int64_t j = std::max<int64_t>(i - kMaxLookBack, 0); j < i && own > 0; ++j) {
        if (entries_[j].alike < 0 && ShortMerge::name_same_rows(updates[i], updates[j]) &&
            updates[j].rows > 0 && ShortMerge::members_of(updates[i]) > 0 &&
            ShortMerge::members_of(updates[j]) > 0) {
          entries_[i].alike = j;
        }
      }
    }
    const int64_t workers = workers_for_step(members * kWorkPerMember);
    parallel(count_, most * workers < members ? workers : 1, [&](int64_t i, int64_t) {
      if (entries_[i].alike >= 0) return;
      const MergedGradient& first =
          entries_[i].gradient.emplace(updates[i], nullptr, bytes <= kCacheBytes);
      for (int64_t j = i + 1; j < std::min(i + 1 + kMaxLookBack, count_); ++j) {
        if (entries_[j].alike == i)
          entries_[j].gradient.emplace(updates[j], &first, bytes <= kCacheBytes);
      }
    });
  }

  Scratch<Entry> entries_;
  int64_t count_;
  int64_t tasks_ = 0;
  int64_t work_ = 0;
  int64_t tile_size_ = 0;
};

// For a parameter whose columns are not adjacent: one row at a time, in `row`.
void update_through_copies(const stw_update& update, const simd::GradientRows& rows, double scale,
                           void* row) {
  const stw_dtype dtype = update.parameter.dtype;
  stw_update on_copy = update;
  on_copy.parameter = {row, dtype, 0, 0};
  with_size(size_of(dtype), [&]<class T>(T) {
    for (int64_t i = 0; i < rows.count; ++i) {
      T* stored = reinterpret_cast<T*>(simd::table_of(update.parameter).row(rows.rows[i]));
      T* copy = static_cast<T*>(row);
      for (int64_t j = 0; j < rows.width; ++j) copy[j] = stored[j * update.column_stride];
      const void* values = advance(rows.values, compute_type(dtype), i * rows.width);
      simd::update_rows(on_copy, {rows.rows + i, 1, 1, rows.width, values}, scale);
      for (int64_t j = 0; j < rows.width; ++j) stored[j * update.column_stride] = copy[j];
    }
  });
}

// From a contiguous copy of rows that have just been read, and so are in cache.
void put_back(const char* copy, int64_t row_bytes, simd::Table table, const int64_t* rows,
              int64_t count) {
  simd::place_rows({.to = table,
                    .to_rows = rows,
                    .from = {copy, row_bytes},
                    .count = count,
                    .row_bytes = row_bytes,
                    .to_bytes = 0,
                    .from_bytes = 0});
}

// The rows and their state are gathered, updated as one long row, and put back.
void update_side_by_side(const stw_update& update, const simd::GradientRows& tile, double scale) {
  const int64_t bytes = tile.width * size_of(update.parameter.dtype);
  const simd::Table arrays[] = {
      simd::table_of(update.parameter), {update.first, bytes}, {update.second, bytes}};
  alignas(64) char copies[3][kTileBytes];
  for (int i = 0; i < 3; ++i) {
    if (arrays[i].data)
      simd::gather_rows({.from = arrays[i],
                         .rows = tile.rows,
                         .count = tile.count,
                         .row_bytes = bytes,
                         .out = copies[i],
                         .is_cached = true});
  }
  stw_update on_copies = update;
  on_copies.parameter.data = copies[0];
  on_copies.dense = tile.values;
  if (update.first) on_copies.first = copies[1];
  if (update.second) on_copies.second = copies[2];
  const int64_t only_row = 0;
  simd::update_rows(on_copies, {&only_row, 1, 1, tile.count * tile.width, tile.values}, scale);
  for (int i = 0; i < 3; ++i) {
    if (arrays[i].data) put_back(copies[i], bytes, arrays[i], tile.rows, tile.count);
  }
}

// Most rows of an aligned term are reached, and they are narrow. So a whole tile is updated with
// full vectors, and the other rows are then put back.
void update_reached(const stw_update& update, const int32_t* reached,
                    const simd::GradientRows& tile, double scale) {
  constexpr int64_t kMaxRows = kTileBytes / 4;
  const stw_row_gradient& term = update.terms[0];
  const int64_t width = term.values.row_stride;
  const int64_t first = tile.rows[0] * update.width / width;
  int64_t others[kMaxRows];
  int64_t count = 0;
  for (int64_t row = first, last = first + tile.width / width; row < last; ++row) {
    others[count] = row;
    count += reached[row] < 0;
  }
  if (count * width == tile.width) return;

  const int64_t state_bytes = width * size_of(compute_type(update.parameter.dtype));
  const simd::Table arrays[] = {{update.parameter.data, width * size_of(update.parameter.dtype)},
                                {update.first, state_bytes},
                                {update.second, state_bytes}};
  alignas(64) char kept[3][kTileBytes];
  for (int i = 0; i < 3; ++i) {
    if (arrays[i].data)
      simd::gather_rows({arrays[i], others, count, arrays[i].stride, kept[i], false});
  }
  simd::update_rows(update, tile, scale);
  for (int i = 0; i < 3; ++i) {
    const int64_t bytes = arrays[i].stride;
    if (arrays[i].data) put_back(kept[i], bytes, arrays[i], others, count);
  }
}

// Of all gradients, each multiplied by `unit`. Only f64 ones ever need another unit than 1.
double gradient_norm(const Step& step, double unit) {
  const Scratch<double> squares(step.task_count());
  std::fill_n(squares.data(), step.task_count(), 0);
  step.for_each_tile([&](int64_t task, const MergedGradient& gradient,
                         const simd::GradientRows& rows, void* spare) {
    const stw_dtype dtype = compute_type(gradient.update().parameter.dtype);
    const int64_t count = rows.count * rows.width;
    if (unit == 1) {
      squares[task] += simd::sum_of_squares(rows.values, dtype, count);
    } else if (dtype == STW_F64) {
      const auto* values = static_cast<const double*>(rows.values);
      std::transform(values, values + count, static_cast<double*>(spare),
                     [unit](double value) { return value * unit; });
      squares[task] += simd::sum_of_squares(spare, dtype, count);
    }
  });
  return std::sqrt(std::accumulate(squares.data(), squares.data() + step.task_count(), 0.0));
}

double clipping_scale(const Step& step, double clip_norm) {
  if (clip_norm == 0) return 1;
  const double norm = gradient_norm(step, 1);
  const double ratio = std::isinf(norm)
                           ? clip_norm / gradient_norm(step, kHugeNormUnit) * kHugeNormUnit
                           : clip_norm / (norm + 1e-6);
  return std::min(ratio, 1.0);
}

[[noreturn]] void refuse_gradient(stw_fault_kind kind, const stw_update& update, int64_t base) {
  throw Failure{STW_ERROR_AUTOGRAD, gradient_fault(kind, update.group, update.position, base)};
}

// Says whether any of the merged gradients is large enough to need a trial.
bool require_finite_gradients(const Step& step, int64_t base) {
  std::atomic<bool> any_large = false;
  step.for_each_tile(
      [&](int64_t, const MergedGradient& gradient, const simd::GradientRows& rows, void*) {
        const stw_update& update = gradient.update();
        const double largest = largest_magnitude(update, rows);
        if (std::isinf(largest)) refuse_gradient(STW_FAULT_NOT_FINITE, update, base);
        if (largest > safe_magnitude(update, 1)) any_large = true;
      });
  return any_large;
}

void require_no_overflow(const Step& step, double scale, int64_t base) {
  step.for_each_tile(
      [&](int64_t, const MergedGradient& gradient, const simd::GradientRows& rows, void*) {
        const stw_update& update = gradient.update();
        if (largest_magnitude(update, rows) * scale > safe_magnitude(update, 1) &&
            would_overflow(update, rows, scale)) {
          refuse_gradient(STW_FAULT_OVERFLOW, update, base);
        }
      });
}

}  // namespace

void run(const stw_step_args& args) {
  const bool safe = is_surely_safe(args);
  if (safe && args.check_only) return;
  const Step step(args);
  const bool needs_trial = !safe && require_finite_gradients(step, args.base);
  const double scale = clipping_scale(step, args.clip_norm);
  if (needs_trial) require_no_overflow(step, scale, args.base);
  if (args.check_only) return;

  step.for_each_tile(
      [&](int64_t, const MergedGradient& gradient, const simd::GradientRows& rows, void* spare) {
        const stw_update& update = gradient.update();
        if (gradient.reached()) return update_reached(update, gradient.reached(), rows, scale);
        if (is_narrow(update)) return update_side_by_side(update, rows, scale);
        if (update.column_stride == 1) return simd::update_rows(update, rows, scale);
        update_through_copies(update, rows, scale, spare);
      },
      true);
  for (int64_t i = 0; i < args.count; ++i) {
    if (args.updates[i].steps) ++*args.updates[i].steps;
  }
}

}  // namespace stw::cpu
