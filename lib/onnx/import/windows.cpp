// Convolutions and pools along one axis. Two axes pass only if nothing slides along the second, as
// in a text CNN whose kernels span the whole embedding.

#include "onnx/import/importer.hpp"
#include "onnx/message.hpp"

namespace stw::onnx {
namespace {

using Integers = std::vector<int64_t>;

// So that no sum or product of them overflows.
constexpr int64_t kMaxWindowAttribute = 1 << 24;

// Empty if the node lacks it.
std::span<const int64_t> list_of(const Node& node, std::string_view name) {
  const auto* list = find_attribute<Integers>(node.attributes, name);
  return list ? std::span(*list) : std::span<const int64_t>();
}

// What a node's attributes say of the first axis. Making one checks them all.
struct Sliding {
  explicit Sliding(const Node& node) {
    const std::span<const int64_t> kernels = list_of(node, "kernel_shape"),
                                   pads = list_of(node, "pads");
    axes = std::ssize(kernels);
    const auto first_of = [&](const char* name, int64_t per_axis, int64_t least,
                              int64_t otherwise) {
      const std::span<const int64_t> list = list_of(node, name);
      if (list.empty()) return otherwise;
      if (axes == 0) axes = std::max<int64_t>(std::ssize(list) / per_axis, 1);
      if (std::ssize(list) != axes * per_axis)
        refuse(name, " has ", list.size(), " entries, and must have ", axes * per_axis);
      for (const int64_t entry : list) ops::require_among(entry, least, kMaxWindowAttribute, name);
      return list[0];
    };
    kernel = first_of("kernel_shape", 1, 1, 0);
    stride = first_of("strides", 1, 1, 1);
    dilation = first_of("dilations", 1, 1, 1);
    before = first_of("pads", 2, 0, 0);
    after = pads.empty() ? 0 : pads[axes];
    const int64_t mode =
        choice_of(node.attributes, "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
    if (mode != 0 && std::ranges::any_of(pads, std::identity()))
      refuse("it has both pads and auto_pad");
    auto_pad = mode == 1 ? AutoPad::kSameUpper : mode == 2 ? AutoPad::kSameLower : AutoPad::kNone;
    if (!is(node, "Conv") && kernel == 0) refuse("kernel_shape is empty");
    if (axes > 2 || (axes == 2 && slides_across(node))) refuse(kOnlySequences);
  }

  // As far as the attributes tell.
  bool slides_across(const Node& node) const {
    const auto second = [&](const char* name, size_t place, int64_t otherwise) {
      return list_of(node, name).empty() ? otherwise : list_of(node, name)[place];
    };
    const bool is_wide = second("kernel_shape", 1, 0) != 1;
    return second("pads", 1, 0) + second("pads", 3, 0) > 0 ||
           (is_wide &&
            (!is(node, "Conv") || auto_pad != AutoPad::kNone || second("dilations", 1, 1) != 1));
  }

  int64_t axes;  // 0 if no attribute tells
  int64_t kernel, stride, dilation, before, after;
  AutoPad auto_pad;
};

void check_sliding(const Node& node) {
  const Sliding checked(node);
  for (const char* name : {"group", "p"})
    ops::require_among(integer_of(node.attributes, name, 1), 1, INT32_MAX, name);
}

ValueId conv(NodeImport& node) {
  const Sliding by(node.node);
  return node.emit("conv", {node[0], node.emit("channels_last", {node[1]}), node[2]},
                   {by.axes == 0 ? 0 : by.axes + 2, node.integer("group", 1), by.kernel, by.stride,
                    by.dilation, by.before, by.after, by.auto_pad, false});
}

ValueId pooled_windows(NodeImport& node, ValueId data, stw_reduce reduce) {
  const Sliding by(node.node);
  return node.emit("pool", {data},
                   {reduce, by.axes + 2, node.integer("count_include_pad"), by.kernel, by.stride,
                    by.dilation, by.before, by.after, by.auto_pad, node.integer("ceil_mode")},
                   node.is_read(1) ? 2 : 1);
}

ValueId max_of_windows(NodeImport& node) {
  const ValueId out = pooled_windows(node, node[0], STW_REDUCE_MAX);
  if (node.is_read(1)) node.give(1, out + 1);
  return out;
}

ValueId mean_of_windows(NodeImport& node) { return pooled_windows(node, node[0], STW_REDUCE_MEAN); }

ValueId norm_of_windows(NodeImport& node) {
  const auto order = static_cast<double>(node.integer("p", 2));
  const ValueId sizes = node.emit("abs", {widened(node.builder, node[0])});
  const ValueId powers = order == 2 ? node.emit("square", {sizes})
                                    : node.emit("power", {sizes, node.like(sizes, order)});
  const ValueId total = pooled_windows(node, powers, STW_REDUCE_SUM);
  return node.builder.cast_like(node.emit("safe_power", {total, node.like(total, 1 / order)}),
                                node[0]);
}

#define STW_SLIDING " auto_pad:string dilations:ints pads:ints strides:ints kernel_shape:ints"

constexpr Definition kWindowRules[] = {
    {.signature = "AveragePool x ceil_mode:int count_include_pad:int" STW_SLIDING "!",
     .rule = mean_of_windows,
     .check = check_sliding},
    {.signature = "Conv x w b? group:int" STW_SLIDING, .rule = conv, .check = check_sliding},
    {.signature = "LpPool x ceil_mode:int p:int" STW_SLIDING "!",
     .rule = norm_of_windows,
     .since = 2,
     .check = check_sliding},
    {.signature = "MaxPool x ceil_mode:int storage_order:int" STW_SLIDING "!",
     .rule = max_of_windows,
     .outputs = 2,
     .check = check_sliding},
};

}  // namespace

std::span<const Definition> window_rules() { return kWindowRules; }

}  // namespace stw::onnx
