/* R's vectors become the ready-made models' columns of ids and of numbers. */
#include <math.h>

#include "shim.h"

static bool is_number_vector(SEXP value) {
  return !Rf_isFactor(value) && (TYPEOF(value) == INTSXP || TYPEOF(value) == REALSXP);
}

/* Why a number is no id, or null if it is one. */
static const char* problem_with(double number) {
  if (number != trunc(number)) return "which is no id";
  if (fabs(number) < 0x1p53) return NULL;
  return "which R may have rounded: give such ids as strings of digits, or as integer64";
}

static stw_tensor* integer_ids(SEXP value, const char* argument) {
  const int64_t count = Rf_xlength(value);
  const bool is_integer64 = Rf_inherits(value, "integer64");
  int64_t* ids = (int64_t*)R_alloc(count + 1, sizeof(int64_t));
  const double* numbers = REAL_RO(PROTECT(Rf_coerceVector(value, REALSXP)));
  for (R_xlen_t i = 0; i < count; ++i) {
    const char* problem = is_integer64 ? NULL : problem_with(numbers[i]);
    if (problem) refuse_element(STW_ERROR_ARGUMENT, argument, value, i, problem);
    ids[i] = is_integer64 ? ((const int64_t*)numbers)[i] : (int64_t)numbers[i];
    if (ids[i] == INT64_MIN)
      refuse_element(STW_ERROR_ARGUMENT, argument, value, i, "which is no id");
  }
  UNPROTECT(1);
  stw_tensor* tensor = NULL;
  CHECK_IN(plain_context, stw_tensor_create(plain_context, STW_I64, &count, 1, ids, &tensor));
  return temporary(tensor, KIND_TENSOR);
}

stw_tensor* as_ids(SEXP value, const char* argument) {
  if (Rf_isString(value) || Rf_isFactor(value))
    return as_strings(value, argument, "which is no id");
  if (!is_number_vector(value)) {
    refuse(STW_ERROR_DTYPE, argument, "is %s, not strings, whole numbers or a factor",
           described(value));
  }
  return integer_ids(value, argument);
}

stw_tensor* as_optional_ids(SEXP value, const char* argument) {
  return Rf_isNull(value) ? NULL : as_ids(value, argument);
}

stw_tensor* as_optional_numbers(SEXP value, const char* argument) {
  if (Rf_isNull(value)) return NULL;
  if (!is_number_vector(value) && !Rf_isLogical(value)) {
    refuse(STW_ERROR_DTYPE, argument, "is %s, not numbers", described(value));
  }
  return as_operand(value, argument, (Partner){STW_F64, false});
}
