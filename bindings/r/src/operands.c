/* R's vectors and arrays become tensors. Each is checked, seen as a column-major view, and then
 * packed by the library. */
#include <math.h>
#include <stdio.h>

#include "shim.h"

/* A fixed length, for which compilers use vector instructions at R's -O2. */
enum { kScanBlock = 64 };

/* The type that holds R's values as they are; 0 if there is none. */
static stw_dtype own_dtype(SEXP value) {
  switch (TYPEOF(value)) {
    case LGLSXP:
      return STW_BOOL;
    case RAWSXP:
      return STW_U8;
    case INTSXP:
      return STW_I32;
    case REALSXP:
      return Rf_inherits(value, "integer64") ? STW_I64 : STW_F64;
    default:
      return 0;
  }
}

/* Each of these finds the first NA, or gives `count`. */

static R_xlen_t first_integer_na(const int* values, R_xlen_t count) {
  const int na = NA_INTEGER;
  R_xlen_t at = 0;
  for (; at + kScanBlock <= count; at += kScanBlock) {
    int found = 0;
    for (int i = 0; i < kScanBlock; ++i) found |= -(values[at + i] == na);
    if (found) break;
  }
  while (at < count && values[at] != na) ++at;
  return at;
}

static R_xlen_t first_double_na(const double* values, R_xlen_t count) {
  R_xlen_t at = 0;
  while (at < count && !(isnan(values[at]) && R_IsNA(values[at]))) ++at;
  return at;
}

static R_xlen_t first_integer64_na(const int64_t* values, R_xlen_t count) {
  R_xlen_t at = 0;
  while (at < count && values[at] != INT64_MIN) ++at;
  return at;
}

/* R's elements, where logicals are i32. */
typedef struct {
  SEXP value;
  stw_dtype dtype;
  const void* data;
  R_xlen_t count;
} Elements;

static Elements parsed_elements(SEXP texts, const char* argument, stw_status status) {
  const R_xlen_t count = XLENGTH(texts);
  int64_t* numbers = (int64_t*)R_alloc(count + 1, sizeof(int64_t));
  for (R_xlen_t i = 0; i < count; ++i) {
    if (!parse_whole(CHAR(STRING_ELT(texts, i)), &numbers[i])) {
      refuse_element(status, argument, texts, i, "not a whole number of 64 bits");
    }
  }
  return (Elements){texts, STW_I64, numbers, count};
}

static Elements complete_elements(SEXP value, const char* argument, stw_status status) {
  const stw_dtype dtype = TYPEOF(value) == LGLSXP ? STW_I32 : own_dtype(value);
  const R_xlen_t count = XLENGTH(value);
  const void* data = count > 0 ? DATAPTR_RO(value) : NULL;
  R_xlen_t at = count;
  if (dtype == STW_I32) at = first_integer_na(data, count);
  if (dtype == STW_F64) at = first_double_na(data, count);
  if (dtype == STW_I64) at = first_integer64_na(data, count);
  if (at < count) refuse_element(status, argument, value, at, "which no tensor can hold");
  return (Elements){value, dtype, data, count};
}

static double element(const Elements* elements, R_xlen_t at) {
  switch (elements->dtype) {
    case STW_F64:
      return ((const double*)elements->data)[at];
    case STW_I32:
      return ((const int32_t*)elements->data)[at];
    case STW_I64:
      return (double)((const int64_t*)elements->data)[at];
    default:
      return ((const uint8_t*)elements->data)[at];
  }
}

/* A cast would round, wrap or saturate what an integer type cannot hold. */
static void require_exact(const Elements* elements, stw_dtype dtype, const char* argument,
                          stw_status status) {
  static const struct {
    double low, end;
  } kRanges[] = {
      [STW_I8] = {-0x1p7, 0x1p7}, [STW_U8] = {0, 0x1p8},         [STW_I32] = {-0x1p31, 0x1p31},
      [STW_U32] = {0, 0x1p32},    [STW_I64] = {-0x1p63, 0x1p63}, [STW_BOOL] = {0, 2}};
  const double low = kRanges[dtype].low, end = kRanges[dtype].end;
  const bool is_floating = low == end;
  if (is_floating || dtype == elements->dtype) return;
  for (R_xlen_t at = 0; at < elements->count; ++at) {
    const double number = element(elements, at);
    if (number >= low && number < end && number == (double)(int64_t)number) continue;
    char problem[32];
    snprintf(problem, sizeof problem, "which %s cannot hold", stw_dtype_name(dtype));
    refuse_element(status, argument, elements->value, at, problem);
  }
}

static stw_tensor* column_major_view(const Elements* elements, const char* argument, bool scalar) {
  SEXP dim = Rf_getAttrib(elements->value, R_DimSymbol);
  int64_t shape[STW_MAX_NDIM] = {elements->count}, strides[STW_MAX_NDIM] = {1};
  int64_t ndim = scalar && elements->count == 1 ? 0 : 1;
  if (!Rf_isNull(dim)) {
    ndim = XLENGTH(dim);
    if (ndim > STW_MAX_NDIM) refuse(STW_ERROR_SHAPE, argument, "has over %d axes", STW_MAX_NDIM);
    for (int64_t axis = 0; axis < ndim; ++axis) shape[axis] = INTEGER_ELT(dim, axis);
    for (int64_t axis = 1; axis < ndim && elements->count > 0; ++axis) {
      strides[axis] = strides[axis - 1] * shape[axis - 1];
    }
  }
  const stw_borrow_options options = {sizeof options, .read_only = 1};
  stw_tensor* view = NULL;
  CHECK_IN(plain_context, stw_tensor_borrow(plain_context, elements->dtype, shape, ndim, strides,
                                            elements->data, &options, &view));
  return temporary(view, KIND_TENSOR);
}

/* A packed tensor of its own, on the context's device. */
static stw_tensor* packed(const stw_tensor* view, stw_dtype dtype) {
  stw_tensor *on_host = NULL, *on_device = NULL;
  CHECK_IN(plain_context, stw_cast(plain_context, view, dtype, &on_host));
  temporary(on_host, KIND_TENSOR);
  if (!stw_context_stream(context)) return on_host;
  CHECK(stw_tensor_create(context, dtype, stw_tensor_shape(on_host), stw_tensor_ndim(on_host),
                          stw_tensor_data(on_host), &on_device));
  return temporary(on_device, KIND_TENSOR);
}

stw_tensor* as_operand(SEXP value, const char* argument, Partner partner) {
  if (TYPEOF(value) == EXTPTRSXP) return as_object(value, argument, KIND_TENSOR);
  const bool is_digits = TYPEOF(value) == STRSXP && partner.dtype == STW_I64;
  if (!is_digits && (!own_dtype(value) || Rf_inherits(value, "factor"))) {
    refuse(STW_ERROR_DTYPE, argument, "is %s, not a tensor or an array of numbers",
           described(value));
  }
  const stw_dtype dtype = partner.dtype ? partner.dtype : own_dtype(value);
  const Elements elements = is_digits ? parsed_elements(value, argument, STW_ERROR_ARGUMENT)
                                      : complete_elements(value, argument, STW_ERROR_ARGUMENT);
  require_exact(&elements, dtype, argument, STW_ERROR_DTYPE);
  return packed(column_major_view(&elements, argument, partner.scalar), dtype);
}

stw_tensor* as_indices(SEXP value, const char* argument) {
  if (TYPEOF(value) == EXTPTRSXP) return as_object(value, argument, KIND_TENSOR);
  const bool is_bare_na =
      TYPEOF(value) == LGLSXP && XLENGTH(value) > 0 && LOGICAL_ELT(value, 0) == NA_LOGICAL;
  if (TYPEOF(value) != INTSXP && TYPEOF(value) != REALSXP && !is_bare_na) {
    refuse(STW_ERROR_DTYPE, argument, "is %s, not whole numbers or a factor", described(value));
  }
  const Elements elements = complete_elements(value, argument, STW_ERROR_INDEX);
  const stw_dtype dtype = elements.dtype == STW_F64 ? STW_I64 : elements.dtype;
  require_exact(&elements, dtype, argument, STW_ERROR_INDEX);
  stw_tensor* view = column_major_view(&elements, argument, false);
  /* Recording copies borrowed indices, but a capture would keep them and a device read them late.
   */
  const bool lend =
      dtype == elements.dtype && !stw_context_capturing(context) && !stw_context_stream(context);
  return lend ? view : packed(view, dtype);
}

stw_tensor* as_optional_operand(SEXP value, const char* argument, Partner partner) {
  return Rf_isNull(value) ? NULL : as_operand(value, argument, partner);
}

stw_tensor* as_optional_indices(SEXP value, const char* argument) {
  return Rf_isNull(value) ? NULL : as_indices(value, argument);
}

static int width_rank(stw_dtype dtype) {
  static const int kRanks[] = {
      [STW_BOOL] = 1, [STW_U8] = 2, [STW_I32] = 3, [STW_I64] = 4, [STW_F64] = 5};
  return kRanks[dtype];
}

/* Whether `value` is a tensor, which settles the matter. One that is not live yet is restored. */
static bool consider(SEXP value, Partner* partner) {
  if (!is_handle(value, KIND_TENSOR) || Rf_asLogical(r_is_released(value))) {
    const stw_dtype dtype = own_dtype(value);
    if (width_rank(dtype) > width_rank(partner->dtype)) partner->dtype = dtype;
    return false;
  }
  const stw_tensor* tensor = as_object(value, "", KIND_TENSOR);
  partner->dtype = stw_tensor_quantized_bits(tensor) ? STW_F32 : stw_tensor_dtype(tensor);
  partner->scalar = stw_tensor_ndim(tensor) == 0;
  return true;
}

Partner partner_among(const SEXP* values, int count) {
  Partner partner = {0};
  for (int i = 0; i < count; ++i) {
    const bool is_list = TYPEOF(values[i]) == VECSXP;
    for (R_xlen_t j = 0; j < (is_list ? XLENGTH(values[i]) : 1); ++j) {
      if (consider(is_list ? VECTOR_ELT(values[i], j) : values[i], &partner)) return partner;
    }
  }
  return partner;
}

/* With a null partner, the entries are indices. */
static Tensors as_list(SEXP values, const char* argument, int64_t count, const Partner* partner) {
  if (Rf_isNull(values) && count >= 0) return (Tensors){NULL, count};
  if (TYPEOF(values) != VECSXP) {
    refuse(STW_ERROR_ARGUMENT, argument, "is %s, not a list", described(values));
  }
  require_count(argument, XLENGTH(values), count);
  count = XLENGTH(values);
  stw_tensor** tensors = (stw_tensor**)R_alloc(count + 1, sizeof(stw_tensor*));
  for (int64_t i = 0; i < count; ++i) {
    SEXP value = VECTOR_ELT(values, i);
    tensors[i] = partner ? as_optional_operand(value, argument, *partner)
                         : as_optional_indices(value, argument);
  }
  return (Tensors){tensors, count};
}

Tensors as_operand_list(SEXP values, const char* argument, int64_t count, Partner partner) {
  return as_list(values, argument, count, &partner);
}

Tensors as_index_list(SEXP values, const char* argument, int64_t count) {
  return as_list(values, argument, count, NULL);
}

/* R values as a tensor of `dtype`, or of their own type for NULL. A tensor stays as it is. Errors
 * name the caller's `function` and `argument`. */
SEXP r_as_tensor(SEXP value, SEXP dtype, SEXP scalar, SEXP function, SEXP argument) {
  begin_work(CHAR(Rf_asChar(function)));
  const Partner partner = {Rf_isNull(dtype) ? 0 : as_word(dtype, "dtype", dtype_words),
                           as_flag(scalar, "scalar")};
  stw_tensor* tensor = as_operand(value, as_text(argument, "argument"), partner);
  if (TYPEOF(value) == EXTPTRSXP) return end_call(value);
  stw_tensor_retain(tensor);
  return end_call(new_handle(tensor, KIND_TENSOR));
}
