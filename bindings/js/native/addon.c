/* The Node-API addon. It finds libstrewn at run time, so it builds from the headers alone and loads
 * without the library. src/engine/native.ts is its only caller, and passes what it expects. */
#include <dlfcn.h>
#include <node_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* const names[] = {
#define FUNCTION(number, give, name, arguments) #name,
#include "functions.inc"
#undef FUNCTION
};
enum { function_count = sizeof names / sizeof *names };

typedef void (*any_function)(void);
static any_function functions[function_count];

#define CALLEE(number, name) ((__typeof__(name)*)functions[number])
#include "frame.h"

static any_function find(void* library, const char* name) {
  const void* address = dlsym(library, name);
  any_function function = NULL;
  memcpy(&function, &address, sizeof function);
  return function;
}

/* Fills `functions`, or else `problem`. Workers share the first library that suits. */
static void bind_library(const char* path, char* problem, size_t size) {
  if (functions[function_count - 1]) return;
  void* library = dlopen(path, RTLD_NOW);
  if (!library) {
    snprintf(problem, size, "%s", dlerror());
    return;
  }
  const char* (*version)(void) = (const char* (*)(void))find(library, "stw_version");
  int major = -1, minor = -1;
  if (!version || sscanf(version(), "%d.%d", &major, &minor) != 2) {
    snprintf(problem, size, "%s is not Strewn's library", path);
    return;
  }
  if (major != STW_VERSION_MAJOR || minor < STW_VERSION_MINOR) {
    snprintf(problem, size, "%s is version %s, and this package needs %d.%d", path, version(),
             STW_VERSION_MAJOR, STW_VERSION_MINOR);
    return;
  }
  for (size_t i = 0; i < function_count; ++i) {
    functions[i] = find(library, names[i]);
    if (functions[i]) continue;
    snprintf(problem, size, "%s is too old: it lacks %s", path, names[i]);
    return;
  }
}

typedef struct {
  napi_value first, second;
} arguments;

static arguments arguments_of(napi_env env, napi_callback_info info) {
  napi_value values[2];
  size_t count = 2;
  napi_get_cb_info(env, info, &count, values, NULL, NULL);
  return (arguments){values[0], values[1]};
}

static void* pointer_in(napi_env env, napi_value number) {
  int64_t address = 0;
  napi_get_value_int64(env, number, &address);
  return (void*)(uintptr_t)address;
}

static void* elements_of(napi_env env, napi_value array) {
  void* elements = NULL;
  napi_get_typedarray_info(env, array, NULL, NULL, &elements, NULL, NULL);
  return elements;
}

static napi_value call(napi_env env, napi_callback_info info) {
  void* frame = NULL;
  napi_get_cb_info(env, info, NULL, NULL, NULL, &frame);
  run_frame(frame);
  return NULL;
}

/* open(path, frame): a function that runs `frame`, a typed array that must outlive it. */
static napi_value open_library(napi_env env, napi_callback_info info) {
  static pthread_mutex_t binding = PTHREAD_MUTEX_INITIALIZER;
  const arguments given = arguments_of(env, info);
  char path[4096] = "", problem[sizeof path + 256] = "";
  napi_value function = NULL;
  napi_get_value_string_utf8(env, given.first, path, sizeof path, NULL);
  pthread_mutex_lock(&binding);
  bind_library(path, problem, sizeof problem);
  pthread_mutex_unlock(&binding);
  if (*problem) {
    napi_throw_error(env, NULL, problem);
  } else {
    void* frame = elements_of(env, given.second);
    napi_create_function(env, "call", NAPI_AUTO_LENGTH, call, frame, &function);
  }
  return function;
}

/* address(array): where a typed array's elements lie. */
static napi_value address(napi_env env, napi_callback_info info) {
  napi_value number = NULL;
  const void* elements = elements_of(env, arguments_of(env, info).first);
  napi_create_int64(env, (int64_t)(uintptr_t)elements, &number);
  return number;
}

/* read(address, bytes): fills a Uint8Array from memory. */
static napi_value read_memory(napi_env env, napi_callback_info info) {
  const arguments given = arguments_of(env, info);
  void* bytes = NULL;
  size_t size = 0;
  napi_get_typedarray_info(env, given.second, NULL, &size, &bytes, NULL, NULL);
  if (size > 0) memcpy(bytes, pointer_in(env, given.first), size);
  return NULL;
}

/* text(address): the C string there. */
static napi_value text(napi_env env, napi_callback_info info) {
  napi_value string = NULL;
  const char* bytes = pointer_in(env, arguments_of(env, info).first);
  napi_create_string_utf8(env, bytes, NAPI_AUTO_LENGTH, &string);
  return string;
}

typedef struct {
  frame_slot* frame;
  napi_deferred deferred;
  napi_async_work work;
} job;

static void run_job(napi_env env, void* data) {
  (void)env;
  run_frame(((job*)data)->frame);
}

static void finish_job(napi_env env, napi_status status, void* data) {
  job* finished = data;
  napi_value nothing = NULL;
  (void)status; /* nothing cancels a job */
  napi_get_undefined(env, &nothing);
  napi_resolve_deferred(env, finished->deferred, nothing);
  napi_delete_async_work(env, finished->work);
  free(finished);
}

/* offload(address): a promise that the frame there has run, on a thread of Node's pool. */
static napi_value offload(napi_env env, napi_callback_info info) {
  napi_value name = NULL, promise = NULL;
  job* started = malloc(sizeof *started);
  if (!started) {
    napi_throw_error(env, NULL, "out of memory");
    return NULL;
  }
  started->frame = pointer_in(env, arguments_of(env, info).first);
  napi_create_promise(env, &started->deferred, &promise);
  napi_create_string_utf8(env, "strewn", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(env, NULL, name, run_job, finish_job, started, &started->work);
  napi_queue_async_work(env, started->work);
  return promise;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor methods[] = {
      {.utf8name = "open", .method = open_library}, {.utf8name = "address", .method = address},
      {.utf8name = "read", .method = read_memory},  {.utf8name = "text", .method = text},
      {.utf8name = "offload", .method = offload},
  };
  napi_define_properties(env, exports, sizeof methods / sizeof *methods, methods);
  return exports;
}
