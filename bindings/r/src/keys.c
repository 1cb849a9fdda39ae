/* Strings to and from the two arrays that a key map takes: their bytes, and their lengths. */
#include <string.h>

#include "shim.h"

static const char* key_text(SEXP keys, R_xlen_t at) {
  SEXP key = STRING_ELT(keys, at);
  if (key == NA_STRING) refuse_element(STW_ERROR_ARGUMENT, "keys", keys, at, "which is no key");
  return Rf_getCharCE(key) == CE_BYTES ? CHAR(key) : Rf_translateCharUTF8(key);
}

SEXP r_join_keys(SEXP keys, SEXP function) {
  begin_work(CHAR(Rf_asChar(function)));
  const R_xlen_t count = XLENGTH(keys);
  const char** texts = (const char**)R_alloc(count + 1, sizeof(const char*));
  SEXP joined = PROTECT(Rf_mkNamed(VECSXP, (const char*[]){"keys", "lengths", ""}));
  int* lengths = INTEGER(SET_VECTOR_ELT(joined, 1, Rf_allocVector(INTSXP, count)));
  R_xlen_t total = 0;
  for (R_xlen_t i = 0; i < count; ++i) {
    texts[i] = key_text(keys, i);
    total += lengths[i] = (int)strlen(texts[i]);
  }
  Rbyte* next = RAW(SET_VECTOR_ELT(joined, 0, Rf_allocVector(RAWSXP, total)));
  for (R_xlen_t i = 0; i < count; next += lengths[i++]) memcpy(next, texts[i], lengths[i]);
  UNPROTECT(1);
  return joined;
}

SEXP r_split_keys(SEXP bytes, SEXP lengths) {
  SEXP keys = PROTECT(Rf_allocVector(STRSXP, XLENGTH(lengths)));
  const char* next = (const char*)RAW(bytes);
  for (R_xlen_t i = 0; i < XLENGTH(keys); next += INTEGER_ELT(lengths, i++)) {
    SET_STRING_ELT(keys, i, Rf_mkCharLenCE(next, INTEGER_ELT(lengths, i), CE_UTF8));
  }
  UNPROTECT(1);
  return keys;
}
