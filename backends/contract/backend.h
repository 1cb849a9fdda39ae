/* The contract between the core and a backend. It is plain C, so that a module may be built by
 * another compiler, and it is all of Strewn that a backend sees.
 *
 * A *device* has its own memory and streams. A *provider* runs some kernels on host memory, and
 * leaves the memory and stream functions null. The built-in "cpu" is a provider with every kernel.
 *
 * The core has checked shapes, types and overlaps before a launch. Only the values of indices and
 * offsets are left to the kernel, which must never touch memory on behalf of a bad one:
 *  - A provider returns the fault from `launch`. A kernel that writes in place, or is told to
 *    `check_first`, has written nothing by then. Neither has one that returns STW_ERROR_MEMORY.
 *  - A device may instead record the first fault and return it from the next `synchronize`,
 *    `hand_over` or copy to the host. Until then its in-place kernels do nothing, and other results
 *    may hold anything but what their memory held before.
 *
 * Any thread may call a device's functions, on one stream too.
 */
#ifndef STREWN_CONTRACT_BACKEND_H
#define STREWN_CONTRACT_BACKEND_H

#include <strewn/runtime.h>

#include "chain.h"
#include "kernels.h"

#define STW_CONTRACT_VERSION 7

/* What a module exports: `const stw_backend* stw_backend_entry(void)`. */
#define STW_BACKEND_ENTRY "stw_backend_entry"

/* A block of host memory from the core's cache, aligned to 64 bytes. */
typedef struct stw_block {
  void* data;
  int64_t capacity;
} stw_block;

typedef void (*stw_task)(void* closure, int64_t task, int64_t worker);

/* What the core lends to a backend, so that all share one allocator and one thread budget. */
typedef struct stw_host {
  int64_t struct_size;
  stw_status (*allocate)(int64_t bytes, stw_block* block);
  void (*release)(const stw_block* block);
  int64_t (*num_threads)(void);
  /* Runs tasks [0, count) in any order and returns when all are done. `worker` is below `workers`,
   * and no two tasks run on one worker at once. Tasks must not throw. */
  void (*run_tasks)(int64_t count, int64_t workers, stw_task task, void* closure);
  /* Runs a kernel of the built-in provider that takes no indices. A task may call it. */
  stw_status (*launch)(stw_kernel kernel, const void* arguments);
} stw_host;

typedef int64_t stw_fault_kind;
enum {
  STW_FAULT_NONE = 0,
  STW_FAULT_RANGE,      /* an index outside [low, high) */
  STW_FAULT_DECREASING, /* an offset below the one before it, `low` */
  STW_FAULT_FIRST,      /* a first offset that is not `low` */
  STW_FAULT_LAST,       /* a last offset that is not `high` */
  STW_FAULT_PAST_END,   /* an offset above `high` */
  STW_FAULT_REPEATED,   /* a value that a permutation already holds */
  STW_FAULT_UNPACKABLE, /* a row, at `position`, that a scale and a bias cannot describe */
  STW_FAULT_NOT_FINITE, /* the gradient of the parameter at `position` of group `value` */
  STW_FAULT_OVERFLOW    /* likewise, for one that would make the parameter or its state infinite */
};

/* It arrives with no kind and no detail. A backend that gives a kind sets every field. */
typedef struct stw_fault {
  stw_fault_kind kind;
  const char* function; /* as given to the launch; null stands for the current call */
  const char* argument;
  int64_t item;     /* in a list of arguments, from 1; otherwise 0 */
  int64_t position; /* from 0 */
  int64_t base;
  int64_t value;
  int64_t low;
  int64_t high;
  int64_t limit;
  const char* detail; /* for STW_ERROR_BACKEND: the cause, valid until the stream's next call */
} stw_fault;

typedef int64_t stw_support;
enum {
  STW_UNSUPPORTED = 0,
  STW_SUPPORTED, /* it can, but another provider may do better */
  STW_PREFERRED  /* by a fixed rule on the arguments, never by timing */
};

typedef int64_t stw_direction;
enum { STW_TO_DEVICE = 0, STW_TO_HOST };

/* `arguments` points to the kernel's struct. It and the arrays of structs that it names are in host
 * memory and valid during the call; names are static; all data is the device's. */
typedef struct stw_launch {
  stw_kernel kernel;
  const void* arguments;
  const char* function;
} stw_launch;

struct stw_backend {
  int64_t struct_size;
  int64_t version; /* STW_CONTRACT_VERSION */
  const char* name;
  int64_t dlpack_device_type;

  /* Called once, before anything else. `host` outlives the backend. */
  void (*attach)(const stw_host* host);

  /* `native` is the caller's own stream, or null. A stream is closed after its last block is freed.
   */
  stw_status (*open_stream)(int64_t device, void* native, void** stream, stw_fault* fault);
  void (*close_stream)(void* stream);
  /* Both are ordered by the stream. A block that `is_result` gets its first values from a launch or
   * a copy on this stream. `free` is called from any thread, with the bytes that were asked for. A
   * block that was `exported` may still be in use on any stream of the device. */
  stw_status (*allocate)(void* stream, int64_t bytes, stw_bool is_result, void** data,
                         stw_fault* fault);
  void (*free)(void* stream, const stw_block* block, stw_bool exported);
  /* The host's side of a copy is done with when the call returns. */
  stw_status (*copy)(void* stream, stw_direction direction, void* to, const void* from,
                     int64_t bytes, stw_fault* fault);
  /* With a null `fault` it only waits, and a recorded fault stays pending. */
  stw_status (*synchronize)(void* stream, stw_fault* fault);
  /* Makes the later work of `stream` wait for all that `other`, on the same device, has so far. */
  stw_status (*follow)(void* stream, void* other, stw_fault* fault);
  /* Makes another library's `native` stream wait for all that `stream` has so far. The host waits
   * too, if that work may hold a fault. With a null `native` nobody does, and only a fault that has
   * been recorded already is returned. */
  stw_status (*hand_over)(void* stream, void* native, stw_fault* fault);
  /* The device's own kind of stream. */
  void* (*native_stream)(void* stream);
  /* Gives cached memory back to every device. */
  void (*trim)(void);

  stw_support (*supports)(stw_kernel kernel, const void* arguments);
  /* A provider's: one launch, with the fields of `stw_launch` and a null stream. */
  stw_status (*launch)(void* stream, stw_kernel kernel, const void* arguments, const char* function,
                       stw_fault* fault);
  /* A device's: several, in order. A compiled run is one such call. */
  stw_status (*launch_all)(void* stream, const stw_launch* launches, int64_t count,
                           stw_fault* fault);
  /* Null if it runs no chains. A fault need not be the first that single launches would find. */
  stw_status (*launch_chain)(void* stream, const stw_chain_args* chain, stw_fault* fault);
};

#endif
