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

// After parsing, tells the job which kinds of model its flags are for.
void note_kind_flags(const CLI::App& command, Job& job);

}  // namespace command
