/* A module from another release of the contract. */
#include "contract/backend.h"

STW_API const stw_backend* stw_backend_entry(void) {
  static const stw_backend backend = {
      .struct_size = sizeof backend, .version = STW_CONTRACT_VERSION + 1, .name = "openblas"};
  return &backend;
}
