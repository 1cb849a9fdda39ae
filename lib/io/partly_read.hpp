// Tracks the files that this process opened but could not read all members of. Saving only the
// readable tensors over such a file would lose the others, so a save checks for that first.
#pragma once

namespace stw::io {

void note_partly_read(const char* path);
// Compares canonical paths, so it sees through symbolic links.
bool was_partly_read(const char* path);

}  // namespace stw::io
