// For systems on which no process forks.

#include "core/system.hpp"

namespace stw::system {

void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

}  // namespace stw::system
