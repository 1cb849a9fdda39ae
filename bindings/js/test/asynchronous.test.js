import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { descent, lookup, parameter } from "./models.js";
import { assertRefused, scratchFolder, W } from "./support.js";

const folder = scratchFolder();
const times = (length, make) => Array.from({ length }, (_, place) => make(place));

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

test("runs and saves beside steps see whole steps, and no step is lost", async () => {
  const table = sw.full([256, 64], 0, { requiresGrad: true });
  const body = ({ ids }) => {
    const rows = sw.embedding(table, ids);
    return { loss: sw.sum(rows), rows };
  };
  const graph = sw.capture(body, { ids: [0n] }, { parameters: { table } });
  const optimizer = descent(graph);
  const inputs = { ids: sw.range(0, 256, 1, { dtype: "i64" }) };
  const saved = async (round) => {
    await graph.save(join(folder, `${round}.onnx`));
    return (await sw.Graph.load(join(folder, `${round}.onnx`))).initializer("table");
  };
  const seen = times(12, (round) => {
    const calls = [
      graph.stepAsync(optimizer, inputs).then(({ rows }) => rows),
      graph.runAsync(inputs).then(({ rows }) => rows),
      saved(round),
    ];
    body(inputs).loss.backward();
    optimizer.step();
    optimizer.setLearningRate(1);
    return [...calls, graph.step(optimizer, inputs).rows];
  });
  for (const rows of await Promise.all(seen.flat())) assert.equal(new Set(rows.toArray()).size, 1);
  assert.deepEqual(new Set(table.toArray()), new Set([-36]));
});

test("a graph that is serving can be changed, and can start to learn", async () => {
  const graph = sw.Graph.loadBytes(lookup().saveBytes());
  const run = graph.runAsync({ ids: [3] });
  graph.setMetadata("epoch", "1");
  graph.setSchedule("in_order");
  graph.setKeyMap("words", new sw.KeyMap("string"));
  graph.step(descent(graph), { ids: [0] });
  assert.deepEqual([(await run).total.item(), graph.run({ ids: [0] }).total.item()], [15, 1]);
});

test("changes that would break a call in progress wait for it", async () => {
  const graph = lookup();
  const optimizer = descent(graph);
  const grow = () => sw.addRows(graph.parameters(), { optimizer, values: [[[0, 0]]] });
  const step = graph.stepAsync(optimizer, { ids: [0] });
  assertRefused(grow, "argument", /await that first/);
  assertRefused(() => graph.setTrainable("table", false), "argument", /await that first/);
  await step;
  assert.deepEqual(grow()[0].shape, [5, 2]);
});

test("an asynchronous step leaves pending gradients to the next eager one", async () => {
  const table = parameter(W);
  const graph = lookup(table);
  const optimizer = descent(graph);
  sw.embedding(table, [1]).backward();
  await graph.stepAsync(optimizer, { ids: [0] });
  optimizer.step();
  assert.deepEqual(table.toList(), [[0, 1], [2, 3], W[2], W[3]]);
});

test("asking an asynchronous run for gradients is an error", async () => {
  const graph = lookup();
  const { total } = await graph.runAsync({ ids: [0] });
  assert.throws(() => total.backward(), { code: "autograd" });
  assertRefused(() => sw.grad(total, graph.parameters()), "autograd", /asynchronous call/);
});

test("rows that were found before a drop are refused after it, by any run", async () => {
  const keyMap = new sw.KeyMap("string", ["a", "b", "c"]);
  const ids = keyMap.find(["b"]);
  const graph = lookup(sw.dropRows([sw.tensor(W)], keyMap.find(["a"]), { keyMap })[0]);
  const refusal = { name: "StrewnError", message: /drop/ };
  assert.throws(() => graph.run({ ids }), refusal);
  await assert.rejects(graph.runAsync({ ids }), refusal);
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
