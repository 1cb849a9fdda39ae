/* The entry point of the WebAssembly build, which links the library in. */
#define CALLEE(number, name) name
#include "frame.h"

STW_VISIBLE void strewn_call(frame_slot* frame) { run_frame(frame); }
