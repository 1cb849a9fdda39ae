/* How JavaScript calls the C API, in the addon and in WebAssembly alike. It writes a function's
 * number into slot 0 of a frame and the arguments into the slots that follow. The result replaces
 * the number. Both sides are little-endian, so a 32-bit pointer is the low half of its slot.
 *
 * The including file defines CALLEE(number, name) as the function to call. */
#ifndef STREWN_JS_FRAME_H
#define STREWN_JS_FRAME_H

#include <strewn/strewn.h>

typedef union {
  int64_t integer;
  double real;
  void* pointer;
} frame_slot;

#define INTEGER(slot) frame[slot].integer
#define REAL(slot) frame[slot].real
#define POINTER(slot) frame[slot].pointer

#define GIVE_NOTHING
#define GIVE_INTEGER frame->integer =
#define GIVE_REAL frame->real =
#define GIVE_POINTER frame->integer = (int64_t)(uintptr_t)

static void run_frame(frame_slot* frame) {
  switch (frame->integer) {
#define FUNCTION(number, give, name, arguments) \
  case number:                                  \
    give CALLEE(number, name) arguments;        \
    break;
#include "functions.inc"
#undef FUNCTION
  }
}

#endif
