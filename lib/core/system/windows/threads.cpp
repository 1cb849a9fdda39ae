// Threads on Windows, as many as the process's affinity mask allows.

#include <windows.h>

#include <bit>
#include <thread>

#include "core/system.hpp"

namespace stw::system {

int64_t available_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // There is no mask for a process that spans groups of processors.
  return allowed != 0 ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

bool start_thread(void* (*main)(void*), void* argument) {
  // The thread outlives any caller, so the library must never be unloaded.
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(main), &library);
  try {
    std::thread(main, argument).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace stw::system
