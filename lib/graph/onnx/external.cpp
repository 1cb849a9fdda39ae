#include "graph/onnx/external.hpp"

#include <filesystem>

#include "graph/onnx/message.hpp"

namespace stw::graph::onnx {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::canonical(path, error);
  if (error) fail(STW_ERROR_IO, "path", "cannot read ", path.native(), ": ", error.message());
  return target;
}

bool climbs(const fs::path& relative) { return !relative.empty() && *relative.begin() == ".."; }

}  // namespace

ExternalFiles::File& ExternalFiles::find(const std::string& location) {
  if (!model_) refuse("its data is in the file \"", location, "\": load the model by its path");
  if (location.empty()) refuse("its external data has no location");
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || climbs(relative)) {
    refuse("its external data, \"", location, "\", is outside the model's folder");
  }
  const fs::path folder = resolved(fs::path(model_).parent_path() / ".");
  const fs::path target = resolved(folder / relative);
  if (climbs(target.lexically_relative(folder))) {
    refuse("its external data, \"", location, "\", is a link out of the model's folder");
  }
  File& file = files_[target.native()];
  if (file.path.empty()) file = {target.native(), io::InputFile(target.c_str()).size()};
  return file;
}

}  // namespace stw::graph::onnx
