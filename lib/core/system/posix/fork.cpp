#include <pthread.h>

#include "core/system.hpp"

namespace stw::system {

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace stw::system
