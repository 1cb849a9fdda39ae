// The files of external data that Strewn writes: their names, and when they are removed.
//
// A name holds the data's checksum, so the data of the model that a save replaces stays whole until
// the new model is in place. A copy of a model names the same file, so a file goes only once no
// model in its folder names it.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "io/contents.hpp"

namespace stw::onnx {

// Gives the name for the data of the model `model_name`, and ends the data with that name, by which
// a later save knows the file for Strewn's own.
std::string seal_data(io::Contents& data, const std::string& model_name);

// The names of such files that the model at `path` uses. None if it is no model, or cannot be read.
std::set<std::string> data_files_of(const std::filesystem::path& path);

// Adds the files that earlier saves of `path` had to leave, for a copy of the model or by a kill.
// The folder's lock must be held, or one could be that of a save under way.
void add_earlier_data_files(const std::filesystem::path& path, std::set<std::string>& names);

// Removes those of `names` that no model in the folder uses.
void remove_unused(const std::filesystem::path& folder, const std::set<std::string>& names);

}  // namespace stw::onnx
