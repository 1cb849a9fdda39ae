/* The entry point of the WebAssembly build, which links the library in. */
#include <errno.h>
#include <stdio.h>

#define CALLEE(number, name) name
#include "frame.h"

STW_VISIBLE void strewn_call(frame_slot* frame) { run_frame(frame); }

typedef struct {
  char* end;
  int error;
} to_chars_result;

/* libc++'s `to_chars` prints large whole numbers with 100 KB of tables. The linker puts this in
 * that routine's place, which gives the same digits. */
to_chars_result print_fixed(char* first, char* last, double number, int precision) __asm__(
    "__wrap__ZNSt3__220__d2fixed_buffered_nEPcS0_dj");

to_chars_result print_fixed(char* first, char* last, double number, int precision) {
  const int length = snprintf(first, (size_t)(last - first), "%.*f", precision, number);
  if (length >= last - first) return (to_chars_result){last, EOVERFLOW};
  return (to_chars_result){first + length, 0};
}
