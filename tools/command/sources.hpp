// Keeps a command from writing over what it reads.
#pragma once

#include <string>

namespace command {

// Throws if `output` is `input` under any name, or is a file that `input` brings along: external
// data, or a shard.
void require_apart(const std::string& output, const std::string& input);

// The same for an input that has no parts, such as a table.
void require_other_file(const std::string& output, const std::string& input);

}  // namespace command
