import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { descent, lookup, parameter } from "./models.js";
import { assertClose, assertRefused, W } from "./support.js";

test("gradients are pending until they are cleared", () => {
  const table = parameter(W);
  const ids = Int32Array.of(0, 0);
  const rows = sw.embedding(table, ids);
  ids.fill(3);
  rows.backward();
  assert.deepEqual(table.grad().toList(), [
    [2, 2],
    [0, 0],
    [0, 0],
    [0, 0],
  ]);
  assert.equal(
    new sw.Context().use(() => table.grad()),
    null,
  );
  sw.clearGrad(table);
  assert.equal(table.grad(), null);
});

test("grad gives second derivatives", () => {
  const x = parameter(2);
  const [slope] = sw.grad(sw.power(x, 3), [x], { differentiable: true });
  assertClose([slope.item(), sw.grad(slope, [x], { outputGrad: 2 })[0].item()], [12, 24]);
});

test("noGrad ends with its function, also after a failure", () => {
  const table = parameter(W);
  assert.equal(sw.noGrad(() => sw.sum(table)).requiresGrad, false);
  assert.throws(() => sw.noGrad(() => sw.take(table, 9)), { code: "index" });
  assert.equal(sw.sum(table).requiresGrad, true);
});

test("groups have their own rates, and share one clipped norm", () => {
  const [a, b] = [parameter(0), parameter(0)];
  const optimizer = new sw.Optimizer("sgd", [a]);
  optimizer.addGroup("sgd", [b], { momentum: 0.9 });
  optimizer.setLearningRate(1);
  optimizer.setLearningRate(10, 1);
  optimizer.setClipNorm(1);
  a.backward(3);
  b.backward(4);
  optimizer.step();
  assertClose([a.item(), b.item(), optimizer.learningRate(1)], [-0.6, -8, 10]);
  assertRefused(() => new sw.Optimizer("sgd", [a], { lr: 1 }), "argument", /"lr".*learningRate/);
});

test("training goes on bit for bit from a checkpoint", () => {
  const start = (table) => [table, new sw.Optimizer("adam", [table])];
  const step = ([table, optimizer]) => {
    sw.square(sw.embedding(table, [1, 2])).backward();
    optimizer.step();
    return table.toArray();
  };
  const first = start(parameter(W));
  step(first);
  const archive = new sw.Archive({ table: first[0] });
  first[1].saveState(archive);
  const loaded = sw.Archive.loadBytes(archive.saveBytes());
  const second = start(Object.assign(loaded.tensor("table"), { requiresGrad: true }));
  second[1].loadState(loaded);
  assert.deepEqual(step(second), step(first));
});

test("a step with a bad gradient names the parameter, and the next one works", async () => {
  const [first, second] = [parameter(1), parameter(1)];
  const optimizer = new sw.Optimizer("sgd", [first, second], { learningRate: 1 });
  const body = ({ x }) => ({ loss: sw.add(first, sw.multiply(second, x)) });
  const graph = sw.capture(body, { x: 0 }, { parameters: { first, second } });
  const eager = (_, inputs) => (body(inputs).loss.backward(), optimizer.step());
  for (const step of [eager, graph.step, graph.stepAsync]) {
    const fields = { name: "StrewnError", code: "autograd", value: 0, position: 1 };
    await assert.rejects(async () => step.call(graph, optimizer, { x: NaN }), fields);
    await step.call(graph, optimizer, { x: 2 });
  }
  assert.deepEqual([first.item(), second.item()], [-2, -5]);
});

test("a step applies the gradients of other contexts, released ones too", () => {
  const weight = parameter(0);
  const optimizer = new sw.Optimizer("sgd", [weight], { learningRate: 1 });
  for (const size of [1, 2]) sw.scope(() => new sw.Context().use(() => weight.backward(size)));
  optimizer.step();
  assert.equal(weight.item(), -3);
});

test("what would train or resume the wrong thing is a typed error", () => {
  const table = parameter(W);
  const optimizer = new sw.Optimizer("adam", [table], { beta1: 0.5 });
  const archive = new sw.Archive({ table });
  optimizer.saveState(archive);
  const other = new sw.Optimizer("adam", [parameter(W)], { beta1: 0.6 });
  assertRefused(() => other.loadState(archive), "format", /beta1/);

  table.backward();
  assertRefused(
    () => sw.addRows([table], { optimizer, values: [[[0, 0]]] }),
    "autograd",
    /pending/,
  );

  const graph = lookup();
  const stale = descent(graph);
  graph.setInitializer("table", parameter(W));
  assertRefused(() => graph.step(stale, { ids: [0] }), "autograd", /optimizer/);
});

test("a map of strings holds any text", () => {
  for (const words of [
    ["b", "", "a\0b"],
    ["\ufeffé", "🐟", "a"],
  ]) {
    const map = new sw.KeyMap("string", words);
    assert.deepEqual(map.keys(), words);
    assert.deepEqual(map.find([words[2], "z", words[0]]).toList(), [3, 0, 1]);
    assert.deepEqual([map.contains("z").toList(), map.find([]).shape], [0, [0]]);
    assertRefused(() => map.find([1]), "dtype", /keys\[0\] is 1, not a string/);
  }
});

test("a map of integers holds all 64 bits, and may refuse unknown keys", () => {
  const map = new sw.KeyMap("integer", [2n ** 64n - 1n, 7], { reservedRows: 0 });
  const copy = map.copy();
  map.add(Int32Array.of(8));
  assert.deepEqual(map.find(BigUint64Array.of(8n, 2n ** 64n - 1n)).toList(), [2, 0]);
  assert.deepEqual(copy.keys(), BigInt64Array.of(-1n, 7n));
  assertRefused(() => copy.find(8), "not_found", /8/);
  assertRefused(() => map.find(2 ** 53), "dtype", /no i64/);
  copy.unknownRow = 1;
  assert.deepEqual([map.unknownRow, copy.find(8).item()], [null, 1]);
});

test("tables grow and shrink with their map and their optimizer", () => {
  const keyMap = new sw.KeyMap("string", ["a"]);
  let table = parameter([[0], [1]]);
  const optimizer = new sw.Optimizer("sgd", [table], { learningRate: 1 });
  [table] = sw.addRows([table], { keyMap, optimizer, keys: ["a", "b"], values: [5] });
  [table] = sw.dropRows([table], keyMap.find(["a"]), { keyMap, optimizer });
  sw.embedding(table, keyMap.find(["b"])).backward();
  optimizer.step();
  assert.deepEqual([keyMap.keys(), table.toList()], [["b"], [[0], [4]]]);
  assert.deepEqual(sw.addRows([sw.tensor([1])], { values: [[2]] })[0].toList(), [1, 2]);
});
