/* Tensors become R's vectors, in column-major order. */
#include "shim.h"

/* The tensor with its axes reversed, whose row-major order is R's order. */
static const stw_tensor* in_r_order(SEXP handle) {
  const stw_tensor* tensor = as_object(handle, "x", KIND_TENSOR);
  if (stw_tensor_ndim(tensor) < 2) return tensor;
  stw_tensor* reversed = NULL;
  CHECK(stw_transpose(context, tensor, NULL, 0, &reversed));
  return temporary(reversed, KIND_TENSOR);
}

static void read_into(const stw_tensor* tensor, stw_dtype dtype, void* values) {
  CHECK(stw_tensor_read(context, tensor, dtype, values, stw_tensor_size(tensor)));
}

static SEXP read_vector(const stw_tensor* tensor, SEXPTYPE type) {
  SEXP vector = PROTECT(Rf_allocVector(type, stw_tensor_size(tensor)));
  if (type == REALSXP) read_into(tensor, STW_F64, REAL(vector));
  if (type == INTSXP || type == LGLSXP) read_into(tensor, STW_I32, INTEGER(vector));
  if (type == RAWSXP) read_into(tensor, STW_U8, RAW(vector));
  UNPROTECT(1);
  return vector;
}

static const int64_t* read_integers(const stw_tensor* tensor) {
  int64_t* values = (int64_t*)R_alloc(stw_tensor_size(tensor) + 1, sizeof(int64_t));
  read_into(tensor, STW_I64, values);
  return values;
}

static SEXP read_exact_numbers(const stw_tensor* tensor) {
  const int64_t* values = read_integers(tensor);
  const int64_t count = stw_tensor_size(tensor);
  for (int64_t i = 0; i < count; ++i) {
    const double rounded = (double)values[i];
    if (rounded < 0x1p63 && (int64_t)rounded == values[i]) continue;
    refuse(STW_ERROR_DTYPE, "x", "holds %lld, which R's numbers cannot: use as.character()",
           (long long)values[i]);
  }
  return new_numbers(values, count);
}

SEXP new_bytes(const stw_tensor* tensor) { return read_vector(tensor, RAWSXP); }

SEXP new_figures(stw_tensor* tensor, const Word* words) {
  SEXP figures = PROTECT(read_vector(temporary(tensor, KIND_TENSOR), REALSXP));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, XLENGTH(figures)));
  for (R_xlen_t i = 0; i < XLENGTH(names); ++i) {
    SET_STRING_ELT(names, i, STRING_ELT(new_word(i, words), 0));
  }
  Rf_namesgets(figures, names);
  UNPROTECT(2);
  return figures;
}

SEXP r_read_values(SEXP x) {
  begin_work("read");
  const stw_tensor* tensor = in_r_order(x);
  switch (stw_tensor_dtype(tensor)) {
    case STW_BOOL:
      return end_call(read_vector(tensor, LGLSXP));
    case STW_I8:
    case STW_U8:
      return end_call(read_vector(tensor, INTSXP));
    case STW_I32: /* whose least value is R's NA */
    case STW_U32:
    case STW_I64:
      return end_call(read_exact_numbers(tensor));
    default:
      return end_call(read_vector(tensor, REALSXP));
  }
}

SEXP r_read_bytes(SEXP x) {
  begin_work("read");
  return end_call(new_bytes(in_r_order(x)));
}

SEXP r_read_digits(SEXP x) {
  begin_work("read");
  const stw_tensor* tensor = in_r_order(x);
  const int64_t* values = read_integers(tensor);
  SEXP digits = PROTECT(Rf_allocVector(STRSXP, stw_tensor_size(tensor)));
  for (R_xlen_t i = 0; i < XLENGTH(digits); ++i) SET_STRING_ELT(digits, i, new_digits(values[i]));
  UNPROTECT(1);
  return end_call(digits);
}

/* The bit64 package keeps each integer in the bits of a double. */
SEXP r_read_integer64(SEXP x) {
  begin_work("read");
  const stw_tensor* tensor = in_r_order(x);
  SEXP integers = PROTECT(Rf_allocVector(REALSXP, stw_tensor_size(tensor)));
  read_into(tensor, STW_I64, REAL(integers));
  Rf_classgets(integers, PROTECT(Rf_mkString("integer64")));
  UNPROTECT(2);
  return end_call(integers);
}

SEXP r_tensor_shape(SEXP x) {
  begin_call("dim");
  const stw_tensor* tensor = as_object(x, "x", KIND_TENSOR);
  return new_numbers(stw_tensor_shape(tensor), stw_tensor_ndim(tensor));
}

SEXP r_tensor_peek_shape(SEXP x) {
  begin_call("dim");
  const stw_tensor* tensor = as_object(x, "x", KIND_TENSOR);
  return new_numbers(stw_tensor_peek_shape(tensor), stw_tensor_ndim(tensor));
}

SEXP r_tensor_strides(SEXP x) {
  begin_call("strides");
  const stw_tensor* tensor = as_object(x, "x", KIND_TENSOR);
  return new_numbers(stw_tensor_strides(tensor), stw_tensor_ndim(tensor));
}
