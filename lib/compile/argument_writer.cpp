// Each `list_pointers` names the pointers in one struct of the contract, but for static names.

#include "compile/argument_writer.hpp"

#include <cstring>

namespace stw::compile {
namespace {

// The pointers of one struct, which has been copied to the words from `first` on.
class Pointers {
 public:
  Pointers(ArgumentWriter& writer, const void* original, size_t first)
      : writer_(writer), original_(static_cast<const char*>(original)), first_(first) {}

  template <class... Data>
  void reads(Data* const&... fields) {
    (link(&fields, fields, false), ...);
  }
  template <class... Data>
  void writes(Data* const&... fields) {
    (link(&fields, fields, true), ...);
  }
  void unused(const void* const& field) { writer_.trace.words[word_of(&field)] = 0; }
  void key(const uint64_t& field) {
    writer_.trace.words[word_of(&field)] = 0;
    writer_.trace.keys.push_back({word_of(&field), writer_.draw_of(field)});
  }
  void integers(const int64_t* const& field, int64_t count) {
    point_to_copy(&field, field, count * 8);
  }
  template <class Item>
  void structs(const Item* const& field, int64_t count);

 private:
  WordId word_of(const void* field) const {
    return static_cast<WordId>(first_ + (static_cast<const char*>(field) - original_) / 8);
  }

  [[gnu::noinline]] void link(const void* field, const void* address, bool writes) {
    if (!address) return;
    const Place place = writer_.place_of(address, writes);
    writer_.trace.words[word_of(field)] = place.offset;
    writer_.trace.links.push_back({word_of(field), place.buffer, writes});
  }

  [[gnu::noinline]] size_t point_to_copy(const void* field, const void* items, int64_t bytes);

  ArgumentWriter& writer_;
  const char* original_;
  size_t first_;
};

size_t append(std::vector<int64_t>& words, const void* data, int64_t bytes) {
  const size_t first = words.size();
  words.resize(first + bytes / 8);
  if (bytes > 0) std::memcpy(&words[first], data, bytes);
  return first;
}

size_t Pointers::point_to_copy(const void* field, const void* items, int64_t bytes) {
  const size_t first = append(writer_.trace.words, items, bytes);
  writer_.trace.words[word_of(field)] = static_cast<int64_t>(first) * 8;
  writer_.trace.links.push_back({word_of(field), kWordBuffer, false});
  return first;
}

void list_pointers(const stw_copy_args& args, Pointers& list) {
  list.integers(args.shape, args.ndim);
  list.integers(args.from.strides, args.ndim);
  list.integers(args.to.strides, args.ndim);
  list.reads(args.from.data);
  list.writes(args.to.data);
}

void list_pointers(const stw_fill_args& args, Pointers& list) {
  list.integers(args.shape, args.ndim);
  list.integers(args.to.strides, args.ndim);
  list.writes(args.to.data);
}

void list_pointers(const stw_range_args& args, Pointers& list) { list.writes(args.out); }

void list_pointers(const stw_random_args& args, Pointers& list) {
  list.key(args.key);
  list.writes(args.out);
}

void list_pointers(const stw_dropout_args& args, Pointers& list) {
  list.key(args.key);
  list.reads(args.data);
  list.writes(args.out);
}

void list_pointers(const stw_map_args& args, Pointers& list) {
  list.integers(args.shape, args.ndim);
  for (const stw_view& input : std::span(args.inputs, args.input_count)) {
    list.integers(input.strides, args.ndim);
    list.reads(input.data);
  }
  list.writes(args.out);
}

void list_pointers(const stw_sum_args& args, Pointers& list) {
  list.reads(args.data);
  list.writes(args.out);
}

void list_pointers(const stw_scan_args& args, Pointers& list) {
  list.reads(args.data);
  list.writes(args.out);
}

void list_pointers(const stw_extremes_args& args, Pointers& list) {
  list.reads(args.data);
  list.writes(args.out, args.positions);
}

void list_pointers(const stw_segment_scan_args& args, Pointers& list) {
  list.reads(args.segments.offsets, args.data);
  list.writes(args.out);
}

void list_pointers(const stw_matmul_args& args, Pointers& list) {
  list.reads(args.a.data, args.b.data, args.bias);
  list.writes(args.out);
}

void list_pointers(const stw_normalize_args& args, Pointers& list) {
  list.reads(args.data, args.scale, args.bias);
  list.writes(args.out, args.factors);
}

void list_pointers(const stw_normalize_gradient_args& args, Pointers& list) {
  list.unused(args.forward.data);
  list.reads(args.forward.out, args.forward.factors, args.incoming);
  list.writes(args.out);
}

void list_pointers(const stw_cross_entropy_args& args, Pointers& list) {
  list.reads(args.logits, args.labels.data, args.class_weights);
  list.writes(args.loss, args.derivatives, args.masses);
}

void list_pointers(const stw_grid_level& /*level*/, Pointers& /*list*/) {}

void list_pointers(const stw_hash_grid_args& args, Pointers& list) {
  list.structs(args.levels, args.level_count);
  list.reads(args.table, args.coordinates, args.codes, args.direction);
  list.writes(args.out, args.rows);
}

void list_pointers(const stw_gather_args& args, Pointers& list) {
  list.reads(args.indices.data, args.data.data);
  list.writes(args.out);
}

void list_pointers(const stw_gather_last_args& args, Pointers& list) {
  list_pointers(args.gather, list);
}

void list_pointers(const stw_gather_won_args& args, Pointers& list) {
  list_pointers(args.gather, list);
  list.reads(args.winners);
}

void list_pointers(const stw_gather_map_args& args, Pointers& list) {
  list.reads(args.indices.data, args.a, args.table, args.c);
  list.writes(args.out);
}

void list_pointers(const stw_locate_args& args, Pointers& list) {
  list.integers(args.shape, args.ndim);
  list.integers(args.strides, args.ndim);
  list.integers(args.steps, args.ndim);
  list.integers(args.limits, args.depth);
  list.integers(args.coordinate_steps, args.depth);
  list.reads(args.indices.data);
  list.writes(args.out);
}

void list_pointers(const stw_scatter_args& args, Pointers& list) {
  list.reads(args.indices.data, args.initial.data, args.source.data, args.sources, args.scales);
  list.writes(args.out.data, args.winners);
}

void list_pointers(const stw_pooling& pooling, Pointers& list) {
  list.reads(pooling.table.data, pooling.indices.data, pooling.segments.offsets, pooling.weights);
  list.writes(pooling.out.data, pooling.winners, pooling.sizes);
}

void list_pointers(const stw_pool_args& args, Pointers& list) {
  list.structs(args.poolings, args.count);
}

void list_pointers(const stw_labeling& labeling, Pointers& list) {
  list.reads(labeling.segments.offsets);
  list.writes(labeling.out);
}

void list_pointers(const stw_label_segments_args& args, Pointers& list) {
  list.structs(args.labelings, args.count);
}

void list_pointers(const stw_row_dots_args& args, Pointers& list) {
  list.reads(args.table.data, args.indices.data, args.values.data, args.sources);
  list.writes(args.out);
}

void list_pointers(const stw_renorm_args& args, Pointers& list) {
  list.reads(args.indices.data);
  list.writes(args.table.data);
}

void list_pointers(const stw_quantize_args& args, Pointers& list) {
  list.reads(args.table.data);
  list.writes(args.out.data);
}

void list_pointers(const stw_sort_args& args, Pointers& list) {
  list.reads(args.ordering.data);
  list.writes(args.out);
}

void list_pointers(const stw_top_k_args& args, Pointers& list) {
  list.reads(args.ordering.data, args.excluded.data, args.lists.offsets);
  list.writes(args.out);
}

void list_pointers(const stw_invert_args& args, Pointers& list) {
  list.reads(args.indices.data);
  list.writes(args.out);
}

void list_pointers(const stw_compact_args& args, Pointers& list) {
  list.integers(args.shape, args.ndim);
  list.reads(args.mask);
  list.writes(args.out);
}

void list_pointers(const stw_searchsorted_args& args, Pointers& list) {
  list.reads(args.sorted.data, args.values);
  list.writes(args.out);
}

void list_pointers(const stw_search_args& args, Pointers& list) {
  list.reads(args.table.data, args.queries, args.bias.data, args.candidates.data,
             args.excluded.data, args.lists.offsets);
  list.writes(args.values, args.positions);
}

void list_pointers(const stw_attention_args& args, Pointers& list) {
  list.integers(args.shape, args.ndim);
  for (const stw_view* view : {&args.query, &args.key, &args.value, &args.mask}) {
    list.integers(view->strides, view->data ? args.ndim + 1 : 0);
    list.reads(view->data);
  }
  list.writes(args.out);
}

void list_pointers(const stw_pack_args& args, Pointers& list) {
  list.reads(args.b.data);
  list.writes(args.out);
}

void list_pointers(const stw_packed_matmul_args& args, Pointers& list) {
  list.reads(args.a, args.b.data, args.packed, args.a_zero_point, args.b_zero_points, args.a_scale,
             args.b_scales, args.bias);
  list.writes(args.out);
}

void list_pointers(const stw_quantize_linear_args& args, Pointers& list) {
  list.reads(args.data);
  args.dynamic ? list.writes(args.scale, args.zero_point) : list.reads(args.scale, args.zero_point);
  list.writes(args.out);
}

void list_pointers(const stw_row_gradient& term, Pointers& list) {
  list.reads(term.indices.data, term.values.data, term.sources, term.scales, term.winners);
}

// The optimizer fills in the parameter, its state and its settings at each step.
void list_pointers(const stw_update& update, Pointers& list) {
  list.structs(update.terms, update.term_count);
  list.reads(update.dense);
}

void list_pointers(const stw_step_args& args, Pointers& list) {
  list.structs(args.updates, args.count);
}

template <class Item>
void Pointers::structs(const Item* const& field, int64_t count) {
  Pointers nested(writer_, field, point_to_copy(&field, field, count * int64_t{sizeof(Item)}));
  for (const Item& item : std::span(field, count)) list_pointers(item, nested);
}

}  // namespace

void ArgumentWriter::write(stw_kernel kernel, const void* arguments) {
  Pointers list(*this, arguments, trace.words.size());
  switch (kernel) {
#define STW_WRITE_KERNEL(name)                                 \
  case STW_KERNEL_##name:                                      \
    append(trace.words, arguments, sizeof(stw_##name##_args)); \
    return list_pointers(*static_cast<const stw_##name##_args*>(arguments), list);
    STW_FOR_EACH_KERNEL(STW_WRITE_KERNEL)
#undef STW_WRITE_KERNEL
    default:  // a guard
      append(trace.words, arguments, 8);
      list.reads(*static_cast<const void* const*>(arguments));
  }
}

}  // namespace stw::compile
