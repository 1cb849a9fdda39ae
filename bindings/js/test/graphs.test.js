import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { assertRefused, W } from "./support.js";

function lookup() {
  const table = sw.tensor(W, { requiresGrad: true });
  const body = ({ ids }) => ({ total: sw.sum(sw.embedding(table, ids)) });
  return sw.capture(body, { ids: BigInt64Array.of(0n) }, { parameters: { table } });
}

const descent = (graph) => new sw.Optimizer("sgd", graph.parameters(), { learningRate: 1 });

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

test("asynchronous runs share a graph, and one bad id fails one of them", async () => {
  const graph = lookup();
  const ids = Int32Array.of(0);
  const runs = [0, 4, 3].map((id) => graph.runAsync({ ids: ids.fill(id) }));
  graph.release();
  const [first, bad, last] = await Promise.allSettled(runs);
  assert.deepEqual(
    [first.value.total.item(), bad.reason.value, last.value.total.item()],
    [3, 4, 15],
  );
});

test("an asynchronous step holds its optimizer until it ends", async () => {
  const graph = lookup();
  const optimizer = descent(graph);
  const step = graph.stepAsync(optimizer, { ids: [0] });
  assertRefused(() => optimizer.step(), "argument", /await that first/);
  assertRefused(() => graph.setTrainable("table", false), "argument", /await that first/);
  assert.equal((await step).total.item(), 3);
  assert.equal((await graph.stepAsync(optimizer, { ids: [0] })).total.item(), 1);
});

test("an asynchronous run draws what a plain one would", async () => {
  const graph = sw.capture(({ x }) => ({ y: sw.add(x, sw.randomUniform(2, 0, 1)) }), { x: 0 });
  const draws = async (run) => {
    sw.setSeed(5);
    return [(await run({ x: 0 })).y.toList(), (await run({ x: 0 })).y.toList()];
  };
  assert.deepEqual(await draws((x) => graph.runAsync(x)), await draws((x) => graph.run(x)));
});

test("the event loop turns during a loop of asynchronous steps", async () => {
  const graph = lookup();
  const optimizer = descent(graph);
  let stopped = false;
  setTimeout(() => (stopped = true));
  let steps = 0;
  while (!stopped && ++steps < 100_000) await graph.stepAsync(optimizer, { ids: [0] });
  assert.ok(stopped);
});

test("only an export takes another choice for fine-tuning", () => {
  assert.throws(() => lookup().withPaddingRow("table", 0), /Gather/);
  assert.throws(() => lookup().withTied("table", "table"), /the weight itself/);
  assert.throws(() => lookup().withUntied("absent"), /absent/);
});
