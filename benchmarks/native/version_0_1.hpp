// The benchmarks' module also runs on version 0.1 of the library, which is a peer.
#pragma once

#include <strewn/strewn.h>

#include <cstddef>

// The size of the optimizer's options that it knows.
constexpr int64_t kOptionsOfVersion01 = offsetof(stw_optimizer_options, alpha);
