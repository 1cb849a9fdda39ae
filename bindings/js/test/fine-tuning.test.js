import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { descent, lookup } from "./models.js";
import { onnxModel } from "./onnx.js";
import { assertClose } from "./support.js";

/** The loss is the sum of the rows `ids` of the tables "a" and "b". */
function twoTables() {
  const nodes = [
    ["first", "Gather", ["a", "ids"]],
    ["second", "Gather", ["b", "ids"]],
    ["loss", "Add", ["first", "second"]],
  ];
  return sw.Graph.loadBytes(onnxModel("ids", nodes, { a: [[1], [2]], b: [[10], [20]] }));
}

/** The weights after one step, which is taken on a copy that has been through a file. */
function afterStep(model) {
  const graph = sw.Graph.loadBytes(model.saveBytes()).copy();
  for (const name of Object.keys(graph.initializers())) graph.setTrainable(name);
  graph.step(descent(graph), { ids: [0, 1] });
  return JSON.parse(JSON.stringify(graph.initializers()));
}

test("a padding row gets no gradient", () => {
  const padded = twoTables().withPaddingRow("a", 1);
  assert.deepEqual(afterStep(padded), { a: [[0], [2]], b: [[9], [19]] });
  assert.deepEqual(afterStep(padded.withPaddingRow("a", null)).a, [[0], [1]]);
});

test("tied weights train as one, and untied ones apart", () => {
  const tied = twoTables().withTied("b", "a");
  assert.deepEqual(afterStep(tied), { a: [[-1], [0]] });
  assert.deepEqual(afterStep(tied.withUntied("b")), { a: [[0], [1]], b: [[0], [1]] });
});

test("only an export takes another choice", () => {
  assert.throws(() => lookup().withPaddingRow("table", 0), /Gather/);
  assert.throws(() => lookup().withTied("table", "table"), /the weight itself/);
  assert.throws(() => lookup().withUntied("absent"), /absent/);
});

test("batch normalisation uses and moves its statistics by the graph's mode", () => {
  const inputs = ["x", "scale", "bias", "mean", "variance"];
  const nodes = [["y", "BatchNormalization", inputs, { training_mode: 1 }]];
  const graph = sw.Graph.loadBytes(
    onnxModel("x", nodes, { scale: [1], bias: [0], mean: [0], variance: [1] }),
  );
  const run = () =>
    graph
      .run({ x: [[2], [4]] })
      .y.toList()
      .flat();
  const mean = () => graph.initializer("mean").item();
  assertClose([run(), mean()], [[2, 4], 0]);
  graph.setTrainable("scale");
  assertClose([sw.noGrad(run), mean()], [[2, 4], 0]);
  assertClose([run(), mean()], [[-1, 1], 0.3]);
});
