// What the two kinds of scatter share: those that write rows, and those that combine them.
#pragma once

#include "cuda/kernels/groups.hpp"

namespace stw::cuda {

// The sources of a scatter, and its destination as [outer, rows, width].
struct Scatter {
  explicit Scatter(const stw_scatter_args& args)
      : term{args.indices, Table(args.source), args.sources, args.scales},
        out(args.out),
        outer(args.own_lists ? 1 : args.outer),
        rows(args.own_lists ? args.outer * args.indices.limit : args.indices.limit) {
    if (!args.own_lists) return;
    term.list = Divisor(args.indices.count / args.outer);
    out.row_bytes = args.width * out.column_bytes;
  }

  Term term;
  Table out;
  int64_t outer, rows;
};

// Initialises a new result with zeros or a copy, as `args.start` says.
void start_result(Stream& stream, const stw_scatter_args& args);

void write_rows(Stream& stream, const stw_scatter_args& args);

}  // namespace stw::cuda
