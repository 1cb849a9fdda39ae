import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import * as sw from "strewn";

import { descent, lookup } from "./models.js";
import { assertRefused, W } from "./support.js";

test("a captured graph runs on other inputs, and lists itself", () => {
  const graph = lookup();
  assert.equal(graph.run({ ids: [1, 3] }).total.item(), 22);
  assert.equal(graph.inputs().ids.dtype, "i64");
  assert.deepEqual(Object.keys(graph.outputs()), ["total"]);
  assert.deepEqual(
    graph.nodes().map((node) => node.operator),
    ["embedding", "sum"],
  );
  graph.setSchedule("in_order");
  const profile = graph.profile({ ids: [0] });
  assert.equal(profile.length, graph.plan().length);
  assert.ok(profile.every(({ seconds }) => seconds >= 0 && seconds < 60));
  assertRefused(
    () => graph.run({ id: [0] }),
    "argument",
    /has \["id"\], and the graph takes \["ids"\]/,
  );
  assertRefused(() => graph.run({ ids: [4] }), "index", /is 4/);
});

test("a failed capture is over, and a declared shape is kept", () => {
  assertRefused(() => sw.capture(({ x }) => sw.abs(x), { x: 1 }), "argument", /must name it/);
  assert.throws(() => sw.capture(({ x }) => ({ y: x.item() }), { x: 1 }), sw.StrewnError);
  const graph = sw.capture(({ x }) => ({ y: sw.abs(x) }), { x: [1, 2] }, { shapes: { x: [2] } });
  assert.throws(() => graph.run({ x: [1] }), { code: "shape" });
});

test("a copy trains while the original stays, until its weights are swapped in", () => {
  const serving = lookup();
  const learning = serving.copy();
  assert.equal(learning.step(descent(learning), { ids: [0] }).total.item(), 3);
  assert.equal(serving.run({ ids: [0] }).total.item(), 3);
  serving.setInitializer("table", learning.initializer("table"));
  assert.equal(serving.run({ ids: [0] }).total.item(), 1);
});

test("a graph keeps its metadata, key maps and index base as ONNX", () => {
  const context = Object.assign(new sw.Context(), { indexBase: 1 });
  const saved = context.use(() =>
    sw.capture(({ ids }) => ({ rows: sw.take(W, ids) }), { ids: [1n] }),
  );
  saved.setMetadata("__proto__", "é");
  saved.setKeyMap("words", new sw.KeyMap("string", ["a", "b"]));
  const graph = sw.Graph.loadBytes(saved.saveBytes());
  assert.deepEqual(Object.entries(graph.metadata()), [["__proto__", "é"]]);
  assert.deepEqual([graph.indexBase, graph.keyMapNames()], [1, ["words"]]);
  const ids = graph.findRows(graph.keyMap("words"), ["b"]);
  assert.deepEqual(graph.run({ ids }).rows.toList(), [W[2]]);
});

test("a size that a capture reads is fixed, and printing fixes none", () => {
  const captured = (body) => sw.capture(({ x }) => ({ y: body(x) }), { x: W });
  const mean = captured((x) => sw.divide(sw.sum(x, 0), x.extent(0)));
  assert.deepEqual(mean.inputs().x.shape, [4, -1]);
  assert.deepEqual(mean.run({ x: [[1], [2], [3], [6]] }).y.toList(), [3]);
  assert.throws(() => mean.run({ x: [[1, 2]] }), { code: "shape" });
  for (const property of ["shape", "size", "strides"]) {
    const graph = captured((x) => sw.add(x, Number(x[property][0] ?? 0)));
    assert.deepEqual(graph.inputs().x.shape, [4, 2]);
  }
  const printed = captured((x) => {
    assert.equal(inspect(x), "Tensor(f32 [4, 2])");
    return sw.abs(x);
  });
  assert.deepEqual(printed.inputs().x.shape, [-1, -1]);
});

test("a capture refuses a branch on a value, and any other read", () => {
  for (const read of [(x) => x < 100, (x) => `${x}`, JSON.stringify, (x) => x.toArray()]) {
    const body = ({ x }) => (read(sw.sum(x)), { x });
    assertRefused(() => sw.capture(body, { x: W }), "argument", /capture/);
  }
});

test("a graph drops out while it trains, and a loaded one trains once it is asked to", async () => {
  const weight = sw.full(64, 1, { requiresGrad: true });
  const body = ({ x }) => ({ y: sw.dropout(sw.multiply(x, weight), 0.5) });
  const graph = sw.capture(body, { x: 1 }, { parameters: { weight } });
  const values = ({ y }) => [...new Set(y.toList())].sort();
  assert.deepEqual(values(graph.run({ x: 1 })), [0, 2]);
  assert.deepEqual(values(sw.noGrad(() => graph.run({ x: 1 }))), [1]);
  assert.deepEqual(values(await graph.runAsync({ x: 1 })), [1]);

  const loaded = sw.Graph.loadBytes(graph.saveBytes());
  const served = loaded.run({ x: 1 });
  assert.deepEqual([values(served), served.y.requiresGrad], [[1], false]);
  const [parameter] = loaded.parameters();
  const trained = loaded.run({ x: 1 });
  assert.deepEqual(values(trained), [0, 2]);
  assert.deepEqual(sw.grad(trained.y, [parameter])[0].toList(), trained.y.toList());
});

test("a stored key map is of the type that was asked for", () => {
  const graph = lookup();
  graph.setKeyMap("words", new sw.KeyMap("string", ["a"]));
  assert.deepEqual(graph.keyMap("words", "string").keys(), ["a"]);
  assertRefused(() => graph.keyMap("words", "integer"), "dtype", /the map has string keys/);
});
