// In place of encoder.cpp, in a library that is built without ONNX.

#include "models/embedder.hpp"

namespace stw::models {

std::shared_ptr<const Embedder> read_encoder(Context& /*context*/, Folder& /*folder*/,
                                             const Recipe& /*recipe*/,
                                             const std::string& /*onnx_file*/) {
  io::refuse("it has no static table, and this build of Strewn leaves ONNX out");
}

}  // namespace stw::models
