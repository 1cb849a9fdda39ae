/* Addresses that pass between packages, in external pointers whose tag says what they point to. Who
 * takes over a DLPack tensor clears its pointer. */
#include "shim.h"

static const char kVersionedTag[] = "dltensor_versioned";
static const char kLegacyTag[] = "dltensor";

static bool is_legacy(SEXP pointer) {
  return TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrTag(pointer) == Rf_install(kLegacyTag);
}

static stw_status import(SEXP pointer, stw_tensor** tensor) {
  void* managed = R_ExternalPtrAddr(pointer);
  const stw_status status = is_legacy(pointer)
                                ? stw_tensor_from_legacy_dlpack(context, managed, tensor)
                                : stw_tensor_from_dlpack(context, managed, tensor);
  if (status == STW_OK) R_ClearExternalPtr(pointer);
  return status;
}

/* Taking it back runs its deleter, with no need to know DLPack's structs. */
static void finalize_untaken(SEXP pointer) {
  stw_tensor* tensor = NULL;
  if (R_ExternalPtrAddr(pointer)) import(pointer, &tensor);
  stw_tensor_release(tensor);
}

SEXP r_tensor_to_dlpack(SEXP x, SEXP legacy) {
  begin_work("to_dlpack");
  const stw_tensor* tensor = as_object(x, "x", KIND_TENSOR);
  SEXP tag = Rf_install(as_flag(legacy, "legacy") ? kLegacyTag : kVersionedTag);
  SEXP pointer = PROTECT(R_MakeExternalPtr(NULL, tag, R_NilValue));
  R_RegisterCFinalizerEx(pointer, finalize_untaken, FALSE);
  if (is_legacy(pointer)) {
    struct DLManagedTensor* managed = NULL;
    CHECK(stw_tensor_to_legacy_dlpack(context, tensor, &managed));
    R_SetExternalPtrAddr(pointer, managed);
  } else {
    struct DLManagedTensorVersioned* managed = NULL;
    CHECK(stw_tensor_to_dlpack(context, tensor, &managed));
    R_SetExternalPtrAddr(pointer, managed);
  }
  UNPROTECT(1);
  return end_call(pointer);
}

SEXP r_tensor_from_dlpack(SEXP pointer) {
  begin_work("from_dlpack");
  as_address(pointer, "pointer", is_legacy(pointer) ? kLegacyTag : kVersionedTag);
  stw_tensor* tensor = NULL;
  CHECK(import(pointer, &tensor));
  return new_handle(tensor, KIND_TENSOR);
}

SEXP r_backend_register(SEXP backend) {
  begin_call("backend_register");
  const stw_backend* address = as_address(backend, "backend", "stw_backend");
  CHECK(stw_backend_register(context, address));
  return R_NilValue;
}
