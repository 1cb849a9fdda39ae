// Runs part of a test in a forked child.
#pragma once

#include <functional>
#include <string>

namespace strewn::tests {

// How the child ended: "true", "false", "exception", or "signal 9". A hang ends by an alarm.
std::string outcome_in_child(const std::function<bool()>& work);

}  // namespace strewn::tests
