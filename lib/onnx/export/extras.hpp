// What a graph has and ONNX does not, on its way into a file and back: Strewn's own operators, the
// index base, quantised and trainable initializers, and key maps.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

// The graph as its file holds it, with all of that in metadata and in unused initializers.
Graph as_stored(Context& context, const Graph& given);

// The reverse, for a graph that the reader gave. One from another program stays as it is.
Graph from_stored(Graph stored);

}  // namespace stw::onnx
