/* Arguments and results that are no tensors. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "shim.h"

static NO_RETURN void refuse_value(SEXP value, const char* argument, const char* wanted) {
  refuse(STW_ERROR_ARGUMENT, argument, "is %s, not %s", described(value), wanted);
}

static bool is_numeric(SEXP value) {
  return (TYPEOF(value) == REALSXP || TYPEOF(value) == INTSXP) && !Rf_inherits(value, "factor") &&
         !Rf_inherits(value, "integer64");
}

static bool is_one_text(SEXP value) {
  return TYPEOF(value) == STRSXP && XLENGTH(value) == 1 && STRING_ELT(value, 0) != NA_STRING;
}

static bool is_whole(double number) {
  return number == trunc(number) && number >= -0x1p63 && number < 0x1p63;
}

bool parse_whole(const char* digits, int64_t* value) {
  char* end = NULL;
  errno = 0;
  *value = digits[0] == '-' ? strtoimax(digits, &end, 10) : (int64_t)strtoumax(digits, &end, 10);
  return errno == 0 && end != digits && *end == '\0';
}

int64_t as_whole(SEXP value, const char* argument) {
  int64_t whole = 0;
  if (is_numeric(value) && XLENGTH(value) == 1 && is_whole(Rf_asReal(value))) {
    return (int64_t)Rf_asReal(value);
  }
  if (is_one_text(value) && parse_whole(CHAR(STRING_ELT(value, 0)), &whole)) return whole;
  refuse_value(value, argument, "a whole number");
}

double as_real(SEXP value, const char* argument) {
  if (!is_numeric(value) || XLENGTH(value) != 1 || R_IsNA(Rf_asReal(value))) {
    refuse_value(value, argument, "a number");
  }
  return Rf_asReal(value);
}

stw_bool as_flag(SEXP value, const char* argument) {
  if (TYPEOF(value) != LGLSXP || XLENGTH(value) != 1 || LOGICAL_ELT(value, 0) == NA_LOGICAL) {
    refuse_value(value, argument, "TRUE or FALSE");
  }
  return LOGICAL_ELT(value, 0);
}

const char* as_text(SEXP value, const char* argument) {
  if (!is_one_text(value)) refuse_value(value, argument, "a string");
  return Rf_translateCharUTF8(STRING_ELT(value, 0));
}

const char* as_optional_text(SEXP value, const char* argument) {
  return Rf_isNull(value) ? NULL : as_text(value, argument);
}

const char* as_path(SEXP value, const char* argument) {
  if (!is_one_text(value)) refuse_value(value, argument, "a path");
  return R_ExpandFileName(Rf_translateChar(STRING_ELT(value, 0)));
}

int64_t as_word(SEXP value, const char* argument, const Word* words) {
  const char* text = is_one_text(value) ? CHAR(STRING_ELT(value, 0)) : "";
  for (const Word* word = words; word->text; ++word) {
    if (strcmp(word->text, text) == 0) return word->value;
  }
  char wanted[256] = "one of";
  for (const Word* word = words; word->text; ++word) {
    const size_t used = strlen(wanted);
    snprintf(wanted + used, sizeof wanted - used, "%s \"%s\"", word == words ? "" : ",",
             word->text);
  }
  refuse_value(value, argument, wanted);
}

/* The library would take some negative numbers for "none", which in R is NULL. */
int64_t as_index(SEXP value, const char* argument) {
  const int64_t index = as_whole(value, argument);
  if (index < 0) refuse_value(value, argument, "an index or NULL");
  return index;
}

static int64_t from_r_axis(int64_t axis, const char* argument) {
  if (axis == 0) refuse(STW_ERROR_SHAPE, argument, "cannot be 0: the first is 1, and the last -1");
  return axis > 0 ? axis - 1 : axis;
}

int64_t as_axis(SEXP value, const char* argument) {
  return from_r_axis(as_whole(value, argument), argument);
}

Integers as_integers(SEXP values, const char* argument) {
  if (!Rf_isNull(values) && !is_numeric(values)) refuse_value(values, argument, "whole numbers");
  const int64_t count = Rf_xlength(values);
  int64_t* wholes = (int64_t*)R_alloc(count + 1, sizeof(int64_t));
  SEXP numbers = PROTECT(Rf_coerceVector(values, REALSXP));
  for (int64_t i = 0; i < count; ++i) {
    if (!is_whole(REAL_ELT(numbers, i))) {
      refuse_element(STW_ERROR_ARGUMENT, argument, values, i, "not a whole number");
    }
    wholes[i] = (int64_t)REAL_ELT(numbers, i);
  }
  UNPROTECT(1);
  return (Integers){wholes, count};
}

Integers as_axes(SEXP values, const char* argument) {
  const Integers axes = as_integers(values, argument);
  for (int64_t i = 0; i < axes.count; ++i) axes.values[i] = from_r_axis(axes.values[i], argument);
  return axes;
}

const void* as_bytes(SEXP value, const char* argument) {
  if (TYPEOF(value) != RAWSXP) refuse_value(value, argument, "a raw vector");
  return RAW(value);
}

void* as_address(SEXP pointer, const char* argument, const char* tag) {
  if (TYPEOF(pointer) != EXTPTRSXP || R_ExternalPtrTag(pointer) != Rf_install(tag)) {
    refuse(STW_ERROR_ARGUMENT, argument, "is %s, not an external pointer with the tag `%s`",
           described(pointer), tag);
  }
  if (!R_ExternalPtrAddr(pointer)) refuse(STW_ERROR_ARGUMENT, argument, "is null, or was used up");
  return R_ExternalPtrAddr(pointer);
}

SEXP new_text(const char* text) {
  return text ? Rf_ScalarString(Rf_mkCharCE(text, CE_UTF8)) : R_NilValue;
}

SEXP new_word(int64_t value, const Word* words) {
  while (words->text && words->value != value) ++words;
  return Rf_ScalarString(words->text ? Rf_mkChar(words->text) : NA_STRING);
}

SEXP new_digits(int64_t value) {
  char digits[sizeof "-9223372036854775808"];
  snprintf(digits, sizeof digits, "%" PRId64, value);
  return Rf_mkChar(digits);
}

SEXP new_numbers(const int64_t* values, int64_t count) {
  bool fit = true;
  for (int64_t i = 0; i < count; ++i) fit &= values[i] >= -INT_MAX && values[i] <= INT_MAX;
  SEXP numbers = Rf_allocVector(fit ? INTSXP : REALSXP, count);
  if (fit) {
    int* integers = INTEGER(numbers);
    for (int64_t i = 0; i < count; ++i) integers[i] = (int)values[i];
  } else {
    double* doubles = REAL(numbers);
    for (int64_t i = 0; i < count; ++i) doubles[i] = (double)values[i];
  }
  return numbers;
}

SEXP new_number(int64_t value) { return new_numbers(&value, 1); }

SEXP new_named_tensors(const char* const* names, stw_tensor* const* tensors, int count) {
  int present = 0;
  for (int i = 0; i < count; ++i) present += tensors[i] != NULL;
  SEXP list = PROTECT(Rf_allocVector(VECSXP, present));
  SEXP labels = PROTECT(Rf_allocVector(STRSXP, present));
  for (int i = 0, at = 0; i < count; ++i) {
    if (!tensors[i]) continue;
    SET_VECTOR_ELT(list, at, new_handle(tensors[i], KIND_TENSOR));
    SET_STRING_ELT(labels, at++, Rf_mkCharCE(names[i], CE_UTF8));
  }
  Rf_namesgets(list, labels);
  UNPROTECT(2);
  return list;
}
