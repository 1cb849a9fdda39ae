/* Failures become conditions, which R/errors.R makes and words. */
#include <stdarg.h>
#include <stdio.h>

#include "shim.h"

enum { kMostMessageBytes = 1024 };

static SEXP evaluated(SEXP call) {
  PROTECT(call);
  SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("strewn"))));
  SEXP result = Rf_eval(call, package);
  UNPROTECT(3);
  return result;
}

/* So that a symbol or a call among the arguments stays what it is. */
static SEXP quoted(SEXP value) { return Rf_lang2(Rf_install("quote"), value); }

static NO_RETURN void raise_in_r(const char* function, stw_status status, const char* operation,
                                 const char* argument, const char* text, SEXP details) {
  PROTECT(details);
  SEXP kind = PROTECT(new_word(status, status_words));
  SEXP c_operation = PROTECT(new_text(operation));
  SEXP c_argument = PROTECT(new_text(argument));
  SEXP c_text = PROTECT(new_text(text));
  end_call(R_NilValue);
  evaluated(Rf_lang6(Rf_install(function), kind, c_operation, c_argument, c_text, details));
  Rf_error("%s returned", function);
}

void fail_as(const stw_context* failed) {
  const int64_t details[] = {stw_error_value(failed), stw_error_position(failed),
                             stw_error_limit(failed)};
  raise_in_r("raise_failure", stw_error_status(failed), stw_error_function(failed),
             stw_error_argument(failed), stw_error_message(failed), new_numbers(details, 3));
}

void refuse(stw_status status, const char* argument, const char* problem, ...) {
  char text[kMostMessageBytes];
  va_list values;
  va_start(values, problem);
  vsnprintf(text, sizeof text, problem, values);
  va_end(values);
  raise_in_r("raise_refusal", status, current_function, argument, text, R_NilValue);
}

void refuse_element(stw_status status, const char* argument, SEXP array, R_xlen_t at,
                    const char* problem) {
  SEXP place = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(place, 0, array);
  SET_VECTOR_ELT(place, 1, new_number(at + 1));
  raise_in_r("raise_bad_element", status, current_function, argument, problem, place);
}

const char* described(SEXP value) {
  const char* function = current_function;
  SEXP text = PROTECT(evaluated(Rf_lang2(Rf_install("described"), PROTECT(quoted(value)))));
  char* kept = R_alloc(kMostMessageBytes, 1);
  snprintf(kept, kMostMessageBytes, "%s", Rf_translateCharUTF8(STRING_ELT(text, 0)));
  UNPROTECT(2);
  current_function = function;
  return kept;
}
