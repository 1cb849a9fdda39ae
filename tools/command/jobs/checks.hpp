// What a job makes sure of before it starts.
#pragma once

#include "jobs/job.hpp"
#include "jobs/ready_made.hpp"

namespace command {

// The output, or standard output if there is none, must be none of the files that the job reads.
void require_safe_output(const Job& job);

// Loads the model, and refuses a flag that is for the other kind.
ReadyMade open_for(const strewn::Context& context, const Job& job, const std::string& path);

}  // namespace command
