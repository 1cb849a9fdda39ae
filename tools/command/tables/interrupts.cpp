#include "tables/interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

namespace command {
namespace {

std::atomic<const char*> unfinished_file = nullptr;
std::atomic<bool> signals_wait = false;
std::atomic<int> waiting_signal = 0;

void on_signal(int signal) {
  if (signals_wait) {
    waiting_signal = signal;
    return;
  }
  if (const char* path = unfinished_file) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// One that is ignored, as under nohup, stays so.
void catch_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

RemovedOnInterrupt::RemovedOnInterrupt(std::string path) : path_(std::move(path)) {
  unfinished_file = path_.c_str();
  catch_signals();
}

RemovedOnInterrupt::~RemovedOnInterrupt() { unfinished_file = nullptr; }

Uninterrupted::Uninterrupted() {
  signals_wait = true;
  catch_signals();
}

Uninterrupted::~Uninterrupted() {
  signals_wait = false;
  if (waiting_signal != 0) on_signal(waiting_signal);
}

}  // namespace command
