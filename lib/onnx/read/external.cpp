#include "onnx/read/external.hpp"

#include "io/locations.hpp"
#include "onnx/message.hpp"

namespace stw::onnx {

ExternalFiles::File& ExternalFiles::find(const std::string& location) {
  if (!model_) refuse("its data is in the file \"", location, "\": load the model by its path");
  File*& known = by_location_[location];
  if (known) return *known;
  const std::string path = io::locate(model_, location, "its external data");
  File& file = files_[path];
  file.path = path;
  file.size = open(file).size();
  known = &file;
  return file;
}

const io::InputFile& ExternalFiles::open(const File& file) {
  if (opened_ != &file) {
    opened_ = nullptr;
    open_.emplace(file.path.c_str());
    opened_ = &file;
  }
  return *open_;
}

}  // namespace stw::onnx
