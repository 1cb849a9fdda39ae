// Adding rows to tables and dropping them; see rows.h. Both give the new tables.
//
//   tables = strewn::add_rows(context, tables, {}, &optimizer, users, new_ids);
//   tables = strewn::drop_rows(context, tables, users.find(context, old_ids), &optimizer, users);
#pragma once

#include <vector>

#include "../rows.h"
#include "context.hpp"
#include "key_map.hpp"
#include "optimizer.hpp"
#include "tensor.hpp"

namespace strewn {
namespace detail {

// The `count` tensors that `call(out)` gives.
std::vector<Tensor> new_tables(const Context& context, size_t count, const auto& call) {
  std::vector<stw_tensor*> out(count);
  std::vector<Tensor> tables;
  tables.reserve(count);
  context.check(call(out.data()));
  for (stw_tensor* table : out) tables.push_back(Tensor::adopt(table));
  return tables;
}

}  // namespace detail

// With a map, no `values` mean zeros.
inline std::vector<Tensor> add_rows(const Context& context, const std::vector<Tensor>& tables,
                                    const std::vector<Tensor>& values,
                                    const Optimizer* optimizer = nullptr, const KeyMap& map = {},
                                    const Keys& keys = {}) {
  if (!values.empty()) detail::check_count("add_rows", "values", values, std::ssize(tables));
  return detail::new_tables(context, tables.size(), [&](stw_tensor** out) {
    return stw_add_rows(context.get(), detail::Handles(tables).get(), detail::Handles(values).get(),
                        std::ssize(tables), optimizer ? optimizer->get() : nullptr, map.get(),
                        keys.keys.get(), keys.lengths.get(), out);
  });
}

inline std::vector<Tensor> drop_rows(const Context& context, const std::vector<Tensor>& tables,
                                     const Tensor& rows, const Optimizer* optimizer = nullptr,
                                     const KeyMap& map = {}) {
  return detail::new_tables(context, tables.size(), [&](stw_tensor** out) {
    return stw_drop_rows(context.get(), detail::Handles(tables).get(), std::ssize(tables),
                         optimizer ? optimizer->get() : nullptr, map.get(), rows.get(), out);
  });
}

}  // namespace strewn
