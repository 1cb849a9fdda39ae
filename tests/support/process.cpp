#include "support/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>

namespace strewn::tests {

std::string outcome_in_child(const std::function<bool()>& work) {
  constexpr unsigned kSecondsToHang = 120;
  const pid_t child = fork();
  if (child == 0) {
    // Catch2's handlers would print a report of their own.
    for (const int fatal : {SIGSEGV, SIGABRT, SIGILL, SIGFPE}) std::signal(fatal, SIG_DFL);
    alarm(kSecondsToHang);
    try {
      _exit(work() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) throw std::runtime_error("cannot fork");
  if (WIFSIGNALED(status)) return "signal " + std::to_string(WTERMSIG(status));
  return std::array{"true", "false", "exception"}.at(WEXITSTATUS(status));
}

}  // namespace strewn::tests
