/* A small module that unpacks the WebAssembly in a bundle. A browser's own inflate is asynchronous,
 * and the import of a bundle is not. */
#include <stdlib.h>
#include <zlib.h>

/* The `size` bytes that `data` stands for, or null. It is called once, and frees nothing. */
void* inflated(Bytef* data, uInt length, uInt size) {
  Bytef* out = malloc(size);
  z_stream stream = {.next_in = data, .avail_in = length, .next_out = out, .avail_out = size};
  return inflateInit(&stream) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END ? out : NULL;
}
