#include "lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char in_use[] = "another process is using it";

#ifdef _WIN32
#include <share.h>

const char* lock_take(checkpoint_lock* self, const char* checkpoint) {
  snprintf(self->path, sizeof self->path, "%s.strewn-lock", checkpoint);
  self->descriptor = _sopen(self->path, _O_RDWR | _O_CREAT | _O_TEMPORARY, _SH_DENYRW, _S_IWRITE);
  return self->descriptor < 0 && access(self->path, F_OK) == 0 ? in_use : NULL;
}

void lock_release(checkpoint_lock* self) {
  if (self->descriptor >= 0) close(self->descriptor);
}

#else
#include <sys/file.h>

enum { MOST_LINKS = 40 };

/* Beside the file that any links lead to, as that is the one that a save replaces. */
static bool find_path(char* path, const char* checkpoint) {
  char target[FILENAME_MAX];
  int length = snprintf(path, FILENAME_MAX, "%s", checkpoint);
  for (int links = 0; links < MOST_LINKS && length < FILENAME_MAX; ++links) {
    const int bytes = (int)readlink(path, target, sizeof target);
    if (bytes <= 0) break;
    const char* slash = strrchr(path, '/');
    const int folder = target[0] == '/' || !slash ? 0 : (int)(slash + 1 - path);
    length = folder + snprintf(path + folder, FILENAME_MAX - folder, "%.*s", bytes, target);
  }
  return length < FILENAME_MAX &&
         length + snprintf(path + length, FILENAME_MAX - length, ".strewn-lock") < FILENAME_MAX;
}

const char* lock_take(checkpoint_lock* self, const char* checkpoint) {
  self->descriptor = -1;
  if (!find_path(self->path, checkpoint)) return "its path is too long";
  for (;;) {
    const int descriptor = open(self->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    /* Where no file can be made, no checkpoint can be saved either. */
    if (descriptor < 0) return access(self->path, F_OK) == 0 ? in_use : NULL;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
      const char* problem = errno == EWOULDBLOCK ? in_use : "its file system has no locks";
      close(descriptor);
      return problem;
    }
    /* The last holder may have removed the file since it was opened here. */
    struct stat held, named;
    if (fstat(descriptor, &held) == 0 && stat(self->path, &named) == 0 &&
        held.st_ino == named.st_ino) {
      self->descriptor = descriptor;
      return NULL;
    }
    close(descriptor);
  }
}

void lock_release(checkpoint_lock* self) {
  if (self->descriptor < 0) return;
  unlink(self->path);
  close(self->descriptor);
}

#endif
