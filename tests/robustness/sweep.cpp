#include "robustness/sweep.hpp"

#include <filesystem>

namespace strewn::tests {
namespace {

std::array<int64_t, 4> resources() {
  const int64_t files = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  return {heap_blocks(), stw_memory_count(STW_LIVE_BYTES), stw_memory_count(STW_LIVE_TENSORS),
          files};
}

}  // namespace

void Attempt::recover(stw_status status) {
  const std::string message = stw_error_message(context.get());
  if (status != status_ || message.empty() || fault.requests <= fault.first)
    FAIL("request " << fault.first << " gave " << stw_status_name(status) << ": " << message);
  failed = true;
  fault.count = 0;
  after_failure();
}

int64_t sweep(const Trouble& trouble, const std::function<Bytes(Attempt&)>& scenario) {
  CAPTURE(trouble.error, trouble.count);
  hide_spare_memory(true);
  stw_memory_trim();
  Attempt untroubled(trouble, Trouble::kLasting);
  const Bytes expected = scenario(untroubled);
  int64_t failures = 0;
  int64_t first = 0;
  for (int64_t requests = 1; first < requests; ++first) {
    const auto before = resources();
    bool same = false;
    {
      Attempt attempt(trouble, first);
      same = scenario(attempt) == expected;
      failures += attempt.failed;
      requests = attempt.fault.requests + (attempt.fault.requests > first);
    }
    // Catch2's own checks allocate.
    const auto after = resources();
    if (!same) FAIL("the result changed when request " << first << " failed");
    if (after != before) {
      CAPTURE(first);
      REQUIRE(after == before);
    }
  }
  hide_spare_memory(false);
  // The allocator tries twice, so one refusal need fail no call.
  if (trouble.count > 1) CHECK((failures > 0) == (trouble.status != STW_OK));
  return first;
}

Trouble any_lack_of_memory() {
  return {Request::kMemory, ENOMEM, GENERATE(as<int64_t>(), 1, Trouble::kLasting),
          STW_ERROR_MEMORY};
}

Trouble any_file_trouble() {
  return GENERATE(Trouble{Request::kFile, EIO, 1, STW_ERROR_IO},
                  Trouble{Request::kFile, ENOSPC, Trouble::kLasting, STW_ERROR_IO},
                  Trouble{Request::kFile, EINTR, 1, STW_ERROR_IO},
                  Trouble{Request::kFile, Fault::kShort, 3, STW_OK});
}

}  // namespace strewn::tests
