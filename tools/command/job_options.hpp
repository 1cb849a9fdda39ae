// The command lines of `train`, `evaluate`, `predict`, `recommend` and `embed`.
#pragma once

#include <CLI/CLI.hpp>

#include "jobs/job.hpp"

namespace command {

inline CLI::Range from_one_to(int64_t most) { return {int64_t{1}, most}; }

void add_train_options(CLI::App& command, Job& job);
void add_evaluate_options(CLI::App& command, Job& job);
void add_predict_options(CLI::App& command, Job& job);
void add_recommend_options(CLI::App& command, Job& job);
void add_embed_options(CLI::App& command, Job& job);

// The arguments as CLI11 takes them, last first. It would split an id such as [a,b] into a list, so
// those of `recommend` get a mark, which its options take off.
Names marked_arguments(int argc, char** argv);

// After parsing, tells the job which kinds of model its flags are for.
void note_kind_flags(const CLI::App& command, Job& job);

}  // namespace command
