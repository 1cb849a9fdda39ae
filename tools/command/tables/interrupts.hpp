// Ctrl-C ends the program at once, and leaves no part of a file behind.
#pragma once

#include <string>

namespace command {

// While one lives, a signal to end the program first removes this file. One at a time.
class RemovedOnInterrupt {
 public:
  explicit RemovedOnInterrupt(std::string path);
  RemovedOnInterrupt(const RemovedOnInterrupt&) = delete;
  RemovedOnInterrupt& operator=(const RemovedOnInterrupt&) = delete;
  ~RemovedOnInterrupt();

 private:
  std::string path_;
};

// While one lives, such a signal waits. It is for a save by the library, whose temporary file only
// the library knows.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

}  // namespace command
