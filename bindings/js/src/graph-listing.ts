// What a graph says of its inputs, outputs and nodes.
import { text } from "./arguments.js";
import { type Dtype, dtypeNamed } from "./dtypes.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { byName, listed } from "./names.js";

/** An input or an output. Null is unknown, and an extent that is a name or -1 varies. */
export interface Declaration {
  dtype: Dtype | null;
  shape: (number | string)[] | null;
}

/** One call. An optional value that is left out is "". */
export interface GraphNode {
  operator: string;
  name: string;
  inputs: string[];
  outputs: string[];
}

function declaration(graph: Pointer, name: Pointer): Declaration {
  const length = c.stw_graph_ndim(graph, name);
  const shape = Array.from({ length }, (_, axis) => {
    const label = c.stw_graph_extent_name(graph, name, axis) ?? "";
    return label === "" ? c.stw_graph_extent(graph, name, axis) : label;
  });
  return {
    dtype: dtypeNamed(c.stw_graph_dtype(graph, name)) ?? null,
    shape: length < 0 ? null : shape,
  };
}

export function declarations(
  graph: Pointer,
  names: readonly string[],
): Record<string, Declaration> {
  return byName(names, (name) => declaration(graph, text(name, "name")));
}

export function nodesOf(graph: Pointer): GraphNode[] {
  return Array.from({ length: c.stw_graph_node_count(graph) }, (_, node) => ({
    operator: c.stw_graph_node_operator(graph, node) ?? "",
    name: c.stw_graph_node_name(graph, node) ?? "",
    inputs: listed((place) => c.stw_graph_node_input(graph, node, place)),
    outputs: listed((place) => c.stw_graph_node_output(graph, node, place)),
  }));
}
