#include <R_ext/Visibility.h>

#include "shim.h"

attribute_visible void R_init_strewn(DllInfo* library) {
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
  init_calls();
  init_handles();
  init_saving(library);
}
