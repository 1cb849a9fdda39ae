// The files that this process has opened without some member. A program that passes only the
// tensors on would lose that member by saving over the file, so such a save looks at it first.
#pragma once

namespace stw::io {

void note_partly_read(const char* path);
// True by any name of the file.
bool was_partly_read(const char* path);

}  // namespace stw::io
