// Reads an ONNX model, and plans and saves it. It is not run, since a valid loop may never end.
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return strewn::tests::fuzz([&](const strewn::Context& context) {
    const auto graph = strewn::Graph::load_bytes(context, bytes, static_cast<int64_t>(size));
    graph.inputs();
    graph.plan(context);
    graph.save_bytes(context);
    for (const std::string& name : graph.key_map_names()) graph.key_map(context, name);
  });
}
