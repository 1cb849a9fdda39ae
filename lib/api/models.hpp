// What the entry points of the ready-made models share.
#pragma once

#include <strewn/fit.h>

#include "api/texts.hpp"
#include "models/common/fit.hpp"
#include "models/common/ids.hpp"

struct stw_fit final : stw::Handle {
  static constexpr auto kTag = stw::HandleTag::kFit;
  // `kind` is what it makes, such as "recommender".
  stw_fit(std::unique_ptr<stw::models::Fit> fit, std::string_view kind)
      : Handle(kTag), fit(std::move(fit)), kind(kind) {}
  static void destroy(stw_fit* handle) { delete handle; }

  const std::unique_ptr<stw::models::Fit> fit;
  const std::string_view kind;
};

namespace stw::api {

// It refuses the fit of another kind of model.
models::Fit& fit_of(stw_fit* handle, std::string_view kind);

models::Ids ids_of(Arguments read, const stw_tensor* ids, const stw_tensor* lengths,
                   const char* name, const char* lengths_name);

// A vector of any numeric type as `dtype`, on the host. Null stays null.
Tensor column_of(Arguments read, const stw_tensor* column, stw_dtype dtype, const char* name);

// The archive with its tensors ready to be read, with no lock.
io::Archive readable(Context& context, const stw_archive* archive);

}  // namespace stw::api
