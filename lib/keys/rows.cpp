#include "keys/rows.hpp"

#include <numeric>

#include "core/address_space.hpp"
#include "keys/kept_map.hpp"
#include "ops/internal.hpp"

namespace stw::keys {
namespace {

using optim::Parameter;

// A table that must be reallocated gets a quarter more room than it needs. Over time a row is then
// copied five times, and the host backs spare rows with memory only once they are written.
constexpr int64_t kRowsPerSpareRow = 4;
constexpr int64_t kMinSpareRows = 16;

// A contiguous tensor at the start of `storage`, shaped like `table` but with `rows` rows.
Tensor table_in(const Ref<Storage>& storage, const Tensor& table, int64_t rows) {
  const Shape shape = table.shape().with(0, rows);
  return Tensor::over(storage, storage->data(), table.dtype(), shape, contiguous_strides(shape));
}

// The table with `count` more rows, to which `values` broadcasts. If its storage has room, the
// result takes over the memory and the old table becomes a snapshot of it.
Tensor extended(Context& context, const Tensor& old, int64_t count, const Tensor& values) {
  const Tensor& table = old.stored();
  const int64_t rows = table.shape()[0];
  const auto bytes_of = [&](int64_t row_count) {
    return checked_count(table.shape().with(0, row_count)) * size_of(table.dtype());
  };
  const int64_t bytes = bytes_of(rows + count);
  const bool fills_storage =
      table.is_contiguous() && table.bytes() == table.storage().shareable_bytes();
  Ref<Storage> storage = fills_storage ? table.storage().extended(bytes) : Ref<Storage>();
  if (!storage) {
    const int64_t spare = std::max((rows + count) / kRowsPerSpareRow, kMinSpareRows);
    storage = Storage::allocate_with_spare(context.stream.get(), bytes, bytes_of(spare));
    ops::copy_elements(context, table, table_in(storage, table, rows));
  }
  Tensor out = table_in(storage, table, rows + count);
  const Shape added = table.shape().with(0, count);
  ops::copy_elements(context, ops::broadcast_to(context, values.stored(), added, "values"),
                     out.with_layout(added, out.strides(), table.size()));
  return with_encoding(std::move(out), old.encoding());
}

// The rows at `positions`, which count from 0 whatever the index base. Quantised rows stay so.
Tensor rows_at(Context& context, const Tensor& table, const Tensor& positions) {
  Context from_zero = context;
  from_zero.index_base = 0;
  return with_encoding(ops::take(from_zero, table.stored().detached(), positions, 0),
                       table.encoding());
}

Tensor on_device(Context& context, std::span<const int64_t> positions) {
  return ops::upload(context, STW_I64, {std::ssize(positions)}, positions.data());
}

// The values for the new rows of `table`: `values` broadcast to `given` rows, of which those at
// `chosen` are kept, or all if that is null.
Tensor new_rows(Context& context, const Tensor& table, Tensor values, int64_t given,
                const Tensor& chosen) {
  if (!values) values = ops::scalar(context, table.dtype(), 0);
  if (table.is_encoded()) {
    ops::require_floating(values.dtype(), "values");
  } else {
    ops::require_type(values, table.dtype(), "values");
  }
  values = ops::broadcast_to(context, values, table.shape().with(0, given), "values");
  if (chosen) values = rows_at(context, values, chosen);
  return table.is_encoded() ? ops::quantize_rows(context, values, table.encoding().bits) : values;
}

// One atomic change to tables, their optimizer state and their map. Nothing is visible before
// `commit`.
class Resize {
 public:
  // `inputs` are the call's other tensors.
  Resize(Context& context, const Tables& tables, std::span<const Tensor> inputs)
      : context_(context), unrecorded_(context, false), tables_(tables), owners_(context) {
    if (!tables.map && tables.tensors.empty())
      fail(STW_ERROR_ARGUMENT, "tables", "there are no tables, and no key map");
    lock(inputs);
    if (tables.map) map_change.emplace(context, *tables.map);
    for (const Tensor& table : tables.tensors) ops::require_axes(table, "tables");
    rows = tables.map ? tables.map->row_count() : tables.tensors[0].shape()[0];
    for (size_t index = 0; index < tables.tensors.size(); ++index) admit(index);
  }

  // Takes the next table's replacement, and makes its optimizer state with `resized(state,
  // initial_value)`.
  void add(Tensor successor, const std::function<Tensor(const Tensor&, double)>& resized) {
    const Tensor& table = tables_.tensors[successors_.size()];
    autograd::set_requires_grad(successor, table.requires_grad());
    if (table.requires_grad())
      autograd::Node::of(successor)->leaf()->origin = autograd::Node::of(table)->leaf()->origin;
    Parameter parameter = {successor};
    if (const auto [entry, group] = entry_of(table); entry) {
      if (entry->first) parameter.first = resized(entry->first, 0);
      if (entry->second)
        parameter.second = resized(entry->second, group->options.initial_accumulator);
      if (entry->row_steps) parameter.row_steps = resized(entry->row_steps, 0);
      parameter.steps = entry->steps;
    }
    parameters_.push_back(std::move(parameter));
    successors_.push_back(std::move(successor));
  }

  Vector<Tensor> commit() {
    // A device skips the work that follows a fault, and reports it only when it is synchronized.
    context_.synchronize();
    if (map_change) commit_map();
    context_.count_change();
    for (size_t index = 0; index < successors_.size(); ++index) {
      const Tensor& table = tables_.tensors[index];
      if (const Parameter* entry = entry_of(table).first)
        tables_.optimizer->replace(*entry, std::move(parameters_[index]));
      if (table.requires_grad()) autograd::Node::of(table)->leaf()->replaced_by = context_.serial;
    }
    return std::move(successors_);
  }

  std::optional<KeyMap::Change> map_change;
  int64_t rows = 0;

 private:
  // The old tables are locked only for reading, so lookups can go on during the change.
  void lock(std::span<const Tensor> inputs) {
    if (tables_.optimizer) owners_.write(tables_.optimizer->guard());
    if (tables_.map) owners_.write(tables_.map->turn());
    owners_.lock();
    gradients_.emplace(context_);
    for (const Tensor& table : tables_.tensors)
      autograd::PendingGradients::claim(*gradients_, table);
    gradients_->lock();
    tensors_.emplace(context_).read(tables_.tensors).read(inputs);
    for (const Tensor& table : tables_.tensors) {
      const Parameter* entry = entry_of(table).first;
      if (!entry) continue;
      for (const Tensor* state : entry->state()) {
        if (*state) tensors_->read(old_state_.emplace_back(*state));
      }
    }
    tensors_->lock();
  }

  // Tags the old tables with the map's numbering first, before any lookup can find the new rows.
  void commit_map() {
    std::vector<std::unique_ptr<TableKeys>> notes(2 * successors_.size());
    for (auto& note : notes) note = std::make_unique<TableKeys>();
    const auto label = [&](const Tensor& table) {
      if (table.storage().numbering().is_table) return;
      notes.back()->moment = map_change->map_now();
      Numbering numbering = notes.back()->moment.numbering();
      numbering.is_table = true;
      table.storage().set_numbering(numbering);
      table.storage().set_note(std::move(notes.back()));
      notes.pop_back();
    };
    std::ranges::for_each(tables_.tensors, label);
    map_change->commit();
    std::ranges::for_each(successors_, label);
    for (const Tensor& table : tables_.tensors) {
      Numbering old = table.storage().numbering();
      old.replaced = true;
      table.storage().set_numbering(old);
    }
  }

  std::pair<const Parameter*, const optim::Group*> entry_of(const Tensor& table) const {
    if (!tables_.optimizer) return {};
    return tables_.optimizer->find(table);
  }

  void admit(size_t index) const {
    const Tensor& table = tables_.tensors[index];
    const auto refuse = [&](stw_status status, const std::string& problem) {
      fail(status, "tables", "tables[", index, "] ", problem);
    };
    if (table.shape()[0] != rows) {
      refuse(STW_ERROR_SHAPE, join({"has ", table.shape()[0], " rows, and ",
                                    tables_.map ? "the key map" : "tables[0]", " has ", rows}));
    }
    for (const Tensor& earlier : tables_.tensors.first(index)) {
      if (earlier.get() == table.get()) refuse(STW_ERROR_ARGUMENT, "is given twice");
    }
    if (!table.requires_grad()) return;
    autograd::require_no_rule(table, "tables");
    autograd::Node::of(table)->require_current();
    if (tables_.optimizer && !entry_of(table).first)
      refuse(STW_ERROR_ARGUMENT, "requires gradients, and is no parameter of the optimizer");
    if (autograd::PendingGradients::any_for(table))
      refuse(STW_ERROR_AUTOGRAD, "has a gradient pending: step, or clear it, first");
  }

  Context& context_;
  RecordingScope unrecorded_;
  const Tables& tables_;
  Vector<Tensor> old_state_;  // which must outlive its locks
  Access owners_;
  std::optional<Access> gradients_, tensors_;
  Vector<Tensor> successors_;
  Vector<Parameter> parameters_;
};

// The rows, from 0 and in order, that are not among `dropped`.
Vector<int64_t> kept_rows(const Tensor& dropped, int64_t rows, const KeyMap* map, int64_t base) {
  const int64_t first = map ? map->reserved_rows() : 0;
  const int64_t unknown = map ? map->unknown_row() : kNoRow;
  const Tensor positions = checked_rows(dropped, base + first, base + rows, base);
  Vector<int64_t> kept(checked_size(rows));
  std::iota(kept.begin(), kept.end(), 0);
  for (int64_t i = 0; i < positions.size(); ++i) {
    const int64_t row = first + positions.data<int64_t>()[i];
    if (row == unknown) {
      fail_at(STW_ERROR_INDEX, "rows", i, base, base + row, rows,
              join({base + row, ", the unknown row, which cannot be dropped"}));
    }
    kept[row] = kNoRow;
  }
  std::erase(kept, kNoRow);
  return kept;
}

}  // namespace

Vector<Tensor> add_rows(Context& context, const Tables& tables, std::span<const Tensor> values,
                        const Batch* batch) {
  Resize resize(context, tables, values);
  Tensor chosen;
  if (batch && resize.map_change) {
    chosen = on_device(context, resize.map_change->add(batch->list()));
  } else {
    for (size_t index = 0; index < values.size(); ++index) {
      ops::require_ndim(values[index], tables.tensors[index].ndim(), "values");
      ops::require_shape(values[index], values[index].shape().with(0, values[0].shape()[0]),
                         "values");
    }
  }
  const int64_t given = batch ? batch->list().count : values[0].shape()[0];
  const int64_t count = batch ? chosen.size() : given;

  // Every table's values are checked before any spare room is claimed.
  Vector<Tensor> added;
  for (const Tensor& table : tables.tensors)
    added.push_back(new_rows(context, table, values[added.size()], given, chosen));
  if (count == 0) return {tables.tensors.begin(), tables.tensors.end()};

  const auto extended_state = [&](const Tensor& state, double value) {
    return extended(context, state, count, ops::scalar(context, state.dtype(), value));
  };
  for (size_t index = 0; index < added.size(); ++index)
    resize.add(extended(context, tables.tensors[index], count, added[index]), extended_state);
  return resize.commit();
}

Vector<Tensor> drop_rows(Context& context, const Tables& tables, const Tensor& rows) {
  Resize resize(context, tables, {&rows, 1});
  if (resize.map_change)
    require_same_rows(rows.storage().numbering(), resize.map_change->map_now().numbering());
  const Vector<int64_t> kept = kept_rows(rows, resize.rows, tables.map, context.index_base);
  if (rows.size() == 0) return {tables.tensors.begin(), tables.tensors.end()};

  if (resize.map_change) resize.map_change->keep(kept);
  const Tensor positions = on_device(context, kept);
  const auto shrunk = [&](const Tensor& tensor, double /*initial_value*/) {
    return rows_at(context, tensor, positions);
  };
  for (const Tensor& table : tables.tensors) resize.add(shrunk(table, 0), shrunk);
  return resize.commit();
}

}  // namespace stw::keys
