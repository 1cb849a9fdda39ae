#include "api/models.hpp"

#include "models/common/array.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"

namespace stw::api {

models::Fit& fit_of(stw_fit* handle, std::string_view kind) {
  if (object(handle, "fit").kind != kind)
    fail(STW_ERROR_ARGUMENT, "fit", "fit is a ", handle->kind, "'s, and not a ", kind, "'s");
  return *handle->fit;
}

models::Ids ids_of(Arguments read, const stw_tensor* ids, const stw_tensor* lengths,
                   const char* name, const char* lengths_name) {
  return with_lengths<models::Ids>(read, ids, lengths, name, lengths_name);
}

Tensor column_of(Arguments read, const stw_tensor* column, stw_dtype dtype, const char* name) {
  if (!column) return {};
  const auto given = read.foreign(column, name);
  ops::require_ndim(given, 1, name);
  if (is_index(dtype)) ops::require_index_type(given->dtype(), name);
  Access access(read.context());
  access.read(given).lock();
  return ops::contiguous_on_host(given, dtype);
}

io::Archive readable(Context& context, const stw_archive* archive) {
  io::Archive copy = object(archive, "archive");
  for (const auto& [name, tensor] : archive->tensors.entries()) {
    if (tensor.storage().read_only()) continue;
    Access access(context);
    access.read(tensor).lock();
    const Tensor& stored = tensor.stored();
    Context host;
    const Tensor own =
        ops::converted_copy(host, ops::contiguous_on_host(stored, stored.dtype()), stored.dtype());
    copy.tensors.set(name, with_encoding(models::frozen(own), tensor.encoding()));
  }
  return copy;
}

}  // namespace stw::api
