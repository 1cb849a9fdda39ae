#include "models/common/model_file.hpp"

#include <cmath>

#include "ops/operands.hpp"

namespace stw::models {

const std::string& ModelFile::text(std::string_view key) const {
  const std::string* value = archive_.metadata.find(key);
  if (!value) refuse(join({"its metadata has no \"", key, "\""}));
  return *value;
}

const Tensor& ModelFile::tensor(std::string_view name, stw_dtype dtype, const Shape& shape) const {
  const Tensor* found = archive_.tensors.find(name);
  if (!found) refuse(join({"it has no tensor \"", name, "\""}));
  const auto fits = [](int64_t size, int64_t wanted) { return wanted == kAny || size == wanted; };
  if (found->dtype() != dtype || !std::ranges::equal(found->shape(), shape, fits)) {
    refuse(join({"its \"", name, "\" is ", name_of(found->dtype()), " ", found->shape(),
                 ", which does not fit the rest"}));
  }
  return *found;
}

double ModelFile::number(std::string_view name) const {
  const double value = array<double>(name, 1)[0];
  if (!std::isfinite(value)) refuse(join({"its \"", name, "\" is not finite"}));
  return value;
}

int64_t ModelFile::integer(std::string_view name, int64_t low, int64_t high) const {
  const int64_t value = array<int64_t>(name, 1)[0];
  if (value < low || value > high) refuse(join({"its \"", name, "\" is ", value}));
  return value;
}

void ModelFile::refuse(const std::string& problem) const {
  fail(STW_ERROR_FORMAT, "", "cannot use ", name_, " as a ", kind_, ": ", problem);
}

void set_number(io::Archive& archive, std::string_view name, double value) {
  Context host;
  archive.tensors.set(name, ops::upload(host, STW_F64, {1}, &value));
}

void set_integer(io::Archive& archive, std::string_view name, int64_t value) {
  Context host;
  archive.tensors.set(name, ops::upload(host, STW_I64, {1}, &value));
}

}  // namespace stw::models
