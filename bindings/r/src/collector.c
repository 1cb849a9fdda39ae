/* R's collector sees a tensor as a few words, and so would let them pile up. This runs it whenever
 * the library's memory has grown by enough. */
#include "shim.h"

/* Making results of this size takes far longer than a collection of the young. */
static const int64_t kLeastGrowth = 64 << 20;

static int64_t settled_bytes; /* the fewest live since the last full collection */
static int64_t device_bytes;  /* made since the last collection; the library counts only the host */

void note_device_tensor(const stw_tensor* tensor) {
  int64_t bytes = stw_dtype_size(stw_tensor_dtype(tensor));
  for (int64_t axis = 0; axis < stw_tensor_ndim(tensor); ++axis) {
    bytes *= stw_tensor_peek_shape(tensor)[axis];
  }
  device_bytes += bytes;
}

static int64_t growth(void) { return stw_memory_count(STW_LIVE_BYTES) - settled_bytes; }

static void collect_young(void) {
  SEXP no = Rf_ScalarLogical(FALSE);
  Rf_eval(PROTECT(Rf_lang4(Rf_install("gc"), no, no, no)), R_BaseEnv);
  UNPROTECT(1);
}

void collect_if_due(void) {
  if (growth() < 0) settled_bytes += growth();
  const int64_t allowed = settled_bytes / 4 > kLeastGrowth ? settled_bytes / 4 : kLeastGrowth;
  if (growth() <= allowed && device_bytes <= allowed) return;
  device_bytes = 0;
  collect_young();
  if (growth() <= allowed / 2) return;
  R_gc();
  settled_bytes = stw_memory_count(STW_LIVE_BYTES);
}
