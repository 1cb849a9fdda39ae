/* Strings to and from the library's batches of keys and texts: their UTF-8 bytes, end to end. */
#include <locale.h>
#include <string.h>

#include "shim.h"

typedef struct {
  const char** starts;
  int* lengths;
  R_xlen_t count, total_length;
} Strings;

/* R cannot convert from the C locale, and would spell each byte beyond ASCII as "<c3>". */
static const char* in_utf8(SEXP string, bool is_c_locale) {
  const cetype_t encoding = Rf_getCharCE(string);
  const bool is_raw = encoding == CE_BYTES || (encoding == CE_NATIVE && is_c_locale);
  return is_raw ? CHAR(string) : Rf_translateCharUTF8(string);
}

static Strings utf8_strings(SEXP values, const char* argument, const char* problem_of_na) {
  const bool is_c_locale = strcmp(setlocale(LC_CTYPE, NULL), "C") == 0;
  const R_xlen_t count = XLENGTH(values);
  Strings strings = {(const char**)R_alloc(count + 1, sizeof(const char*)),
                     (int*)R_alloc(count + 1, sizeof(int)), count, 0};
  for (R_xlen_t i = 0; i < count; ++i) {
    SEXP string = STRING_ELT(values, i);
    if (string == NA_STRING) refuse_element(STW_ERROR_ARGUMENT, argument, values, i, problem_of_na);
    const char* start = strings.starts[i] = in_utf8(string, is_c_locale);
    strings.lengths[i] = start == CHAR(string) ? LENGTH(string) : (int)strlen(start);
    strings.total_length += strings.lengths[i];
  }
  return strings;
}

/* With `terminated`, each keeps its zero byte. */
static void join(const Strings* strings, bool terminated, void* bytes) {
  char* next = bytes;
  for (R_xlen_t i = 0; i < strings->count; ++i) {
    const size_t size = (size_t)strings->lengths[i] + terminated;
    memcpy(next, strings->starts[i], size);
    next += size;
  }
}

stw_tensor* as_strings(SEXP value, const char* argument, const char* problem_of_na) {
  SEXP texts = PROTECT(Rf_isFactor(value) ? Rf_asCharacterFactor(value) : value);
  if (TYPEOF(texts) != STRSXP) {
    refuse(STW_ERROR_DTYPE, argument, "is %s, not strings or a factor", described(value));
  }
  const Strings strings = utf8_strings(texts, argument, problem_of_na);
  const int64_t size = strings.total_length + strings.count;
  char* bytes = R_alloc(size + 1, 1);
  join(&strings, true, bytes);
  UNPROTECT(1);
  stw_tensor* tensor = NULL;
  CHECK(stw_tensor_create(context, STW_U8, &size, 1, bytes, &tensor));
  return temporary(tensor, KIND_TENSOR);
}

stw_tensor* as_texts(SEXP value, const char* argument) {
  return as_strings(value, argument, "which is no text");
}

stw_tensor* as_optional_texts(SEXP value, const char* argument) {
  return Rf_isNull(value) ? NULL : as_texts(value, argument);
}

SEXP r_join_keys(SEXP keys, SEXP function) {
  begin_work(CHAR(Rf_asChar(function)));
  const Strings strings = utf8_strings(keys, "keys", "which is no key");
  SEXP joined = PROTECT(Rf_mkNamed(VECSXP, (const char*[]){"keys", "lengths", ""}));
  SEXP bytes = SET_VECTOR_ELT(joined, 0, Rf_allocVector(RAWSXP, strings.total_length));
  SEXP lengths = SET_VECTOR_ELT(joined, 1, Rf_allocVector(INTSXP, strings.count));
  join(&strings, false, RAW(bytes));
  memcpy(INTEGER(lengths), strings.lengths, strings.count * sizeof(int));
  UNPROTECT(1);
  return joined;
}

/* One with a zero byte, which R's strings cannot hold, is NA. */
SEXP r_split_strings(SEXP bytes, SEXP lengths) {
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, XLENGTH(lengths)));
  const char* next = (const char*)RAW(bytes);
  for (R_xlen_t i = 0; i < XLENGTH(strings); ++i) {
    const int length = INTEGER_ELT(lengths, i);
    SET_STRING_ELT(strings, i,
                   memchr(next, 0, length) ? NA_STRING : Rf_mkCharLenCE(next, length, CE_UTF8));
    next += length;
  }
  UNPROTECT(1);
  return strings;
}
