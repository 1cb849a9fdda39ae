#include "keys/rows.hpp"

#include <strewn/rows.h>

#include "api/key_map.hpp"

namespace api = stw::api;

namespace {

stw::keys::Tables tables_of(std::span<const stw::Tensor> tensors, stw_optimizer* optimizer,
                            stw_key_map* map) {
  if (optimizer) api::object(optimizer, "optimizer");
  if (map) api::object(map, "map");
  return {tensors, optimizer, map};
}

}  // namespace

stw_status stw_add_rows(stw_context* context, stw_tensor* const* tables, stw_tensor* const* values,
                        int64_t count, stw_optimizer* optimizer, stw_key_map* map,
                        const stw_tensor* keys, const stw_tensor* lengths, stw_tensor** out) {
  const api::OutputList outputs = {out, count, "out"};
  return api::run_operator(context, "add_rows", outputs, [&](api::Arguments read) {
    const auto tensors = read.list(tables, count, "tables", &api::Arguments::tensor);
    const auto resized = tables_of(tensors, optimizer, map);
    if (!map && !keys) {
      return stw::keys::add_rows(
          *context, resized, read.list(values, count, "values", &api::Arguments::values), nullptr);
    }
    const auto first_values =
        read.optional_list(values, count, "values", &api::Arguments::optional_values);
    const auto batch = api::batch_for(read, map, keys, lengths);
    return stw::keys::add_rows(*context, resized, first_values, &batch);
  });
}

stw_status stw_drop_rows(stw_context* context, stw_tensor* const* tables, int64_t count,
                         stw_optimizer* optimizer, stw_key_map* map, const stw_tensor* rows,
                         stw_tensor** out) {
  const api::OutputList outputs = {out, count, "out"};
  return api::run_operator(context, "drop_rows", outputs, [&](api::Arguments read) {
    const auto tensors = read.list(tables, count, "tables", &api::Arguments::tensor);
    return stw::keys::drop_rows(*context, tables_of(tensors, optimizer, map),
                                read.foreign(rows, "rows"));
  });
}
