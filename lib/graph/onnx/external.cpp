#include "graph/onnx/external.hpp"

#include "core/paths.hpp"
#include "graph/onnx/message.hpp"

namespace stw::graph::onnx {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::canonical(path, error);
  if (error) fail(STW_ERROR_IO, "path", "cannot read ", as_text(path), ": ", error.message());
  return target;
}

bool climbs(const fs::path& relative) { return !relative.empty() && *relative.begin() == ".."; }

}  // namespace

ExternalFiles::File& ExternalFiles::find(const std::string& location) {
  if (!model_) refuse("its data is in the file \"", location, "\": load the model by its path");
  if (location.empty()) refuse("its external data has no location");
  const fs::path relative = as_path(location).lexically_normal();
  if (relative.has_root_path() || climbs(relative)) {
    refuse("its external data, \"", location, "\", is outside the model's folder");
  }
  const fs::path folder = resolved(as_path(model_).parent_path() / ".");
  const fs::path target = resolved(folder / relative);
  if (climbs(target.lexically_relative(folder))) {
    refuse("its external data, \"", location, "\", is a link out of the model's folder");
  }
  const std::string path = as_text(target);
  File& file = files_[path];
  if (file.path.empty()) file = {path, io::InputFile(path.c_str()).size()};
  return file;
}

}  // namespace stw::graph::onnx
