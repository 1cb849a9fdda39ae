// Runs a scenario again and again, with the first request failing, then the second, and so on.
//
//   sweep(kOutOfMemory, [](Attempt& attempt) {
//     return bits_of(attempt.make<Tensor>(stw_relu, data.get()));
//   });
#pragma once

#include <functional>
#include <limits>

#include "robustness/system.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {

struct Trouble {
  static constexpr int64_t kLasting = std::numeric_limits<int64_t>::max();

  Request kind;
  int error;
  int64_t count;      // of the requests in a row that fail
  stw_status status;  // of a call that fails by it
};

// Makes calls of the C API, in which alone requests are counted.
class Attempt {
 public:
  Attempt(const Trouble& trouble, int64_t first)
      : fault{trouble.kind, first, trouble.count, trouble.error}, status_(trouble.status) {
    context.set_seed(0);
  }

  // A call that fails is made again with no fault, so a partial change shows in the end result.
  template <class... Parameters, class... Arguments>
  void call(stw_status (*function)(stw_context*, Parameters...), Arguments... arguments) {
    const auto once = [&]() noexcept { return function(context.get(), arguments...); };
    inject(&fault);
    const stw_status status = once();
    inject(nullptr);
    if (status == STW_OK) return;
    recover(status);
    context.check(once());
  }

  template <class Made, class Function, class... Arguments>
  Made make(Function function, Arguments... arguments) {
    decltype(std::declval<Made>().get()) out = nullptr;
    call(function, arguments..., &out);
    return Made::adopt(out);
  }

  Context context;
  Fault fault;
  bool failed = false;
  std::function<void()> after_failure = [] {};

 private:
  void recover(stw_status status);

  stw_status status_;
};

// Each run must end in the result of an untroubled one, and leave no memory or open file behind.
// Gives the number of runs.
int64_t sweep(const Trouble& trouble, const std::function<Bytes(Attempt&)>& scenario);

// Once, and for good, which defeats a second try and leaves none for the error's text.
Trouble any_lack_of_memory();
// A device's error, once; a full disk; a signal; and transfers that are cut short.
Trouble any_file_trouble();

}  // namespace strewn::tests
