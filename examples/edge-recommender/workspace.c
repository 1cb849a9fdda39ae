#include "workspace.h"

stw_tensor** temporary(workspace* self) { return &self->temporaries[self->count++]; }

const char* finish(workspace* self, bool failed) {
  while (self->count > 0) {
    stw_tensor** last = &self->temporaries[--self->count];
    stw_tensor_release(*last);
    *last = NULL;
  }
  return failed ? stw_error_message(self->context) : NULL;
}

stw_tensor* get_tensor(workspace* self, const stw_archive* archive, const char* name) {
  stw_tensor** slot = temporary(self);
  stw_archive_tensor(self->context, archive, name, slot);
  return *slot;
}

bool put_vector(workspace* self, stw_archive* archive, const char* name, stw_dtype dtype,
                const void* values, int64_t size) {
  stw_tensor** vector = temporary(self);
  return stw_tensor_borrow(self->context, dtype, &size, 1, NULL, values, NULL, vector) ||
         stw_archive_set_tensor(self->context, archive, name, *vector);
}

bool is_vector(const stw_tensor* tensor, stw_dtype dtype, int64_t size) {
  return stw_tensor_dtype(tensor) == dtype && stw_tensor_ndim(tensor) == 1 &&
         (size == ANY_SIZE || stw_tensor_size(tensor) == size);
}
