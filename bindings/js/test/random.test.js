import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { descent, parameter } from "./models.js";
import { inWorker, scratchFolder } from "./support.js";

const folder = scratchFolder();
const draw = () => sw.randomUniform([], 0, 1);
const assertDiffer = (values) => assert.equal(new Set(values.map(Number)).size, values.length);

function noisy() {
  const weight = parameter(0);
  const body = () => ({ noise: draw(), loss: sw.square(weight) });
  return sw.capture(body, {}, { parameters: { weight } });
}

test("asynchronous calls, one after another, draw what plain ones would", async () => {
  const graph = noisy();
  const draws = async (run) => {
    sw.setSeed(5);
    return [(await run()).noise, (await run()).noise, draw()].map(Number);
  };
  assert.deepEqual(await draws(() => graph.runAsync({})), await draws(() => graph.run({})));
});

test("calls that overlap draw different numbers, and the same ones from the same seed", async () => {
  const graph = noisy();
  const optimizer = descent(graph);
  const draws = async () => {
    sw.setSeed(5);
    const values = [];
    for (let round = 0; round < 20; round++) {
      const calls = [graph.runAsync({}), graph.stepAsync(optimizer, {}), graph.runAsync({})];
      if (round % 2) calls.push(graph.run({}));
      values.push(...(await Promise.all(calls)).map(({ noise }) => noise.item()));
    }
    return values;
  };
  const first = await draws();
  assertDiffer(first);
  assert.deepEqual(await draws(), first);
});

test("a save in the background and a failed run leave the seed alone", async () => {
  const graph = noisy();
  sw.setSeed(5);
  const saving = graph.save(join(folder, "model.onnx"));
  assert.equal(sw.currentContext().seed, 5n);
  await saving;
  await assert.rejects(graph.stepAsync(new sw.Optimizer("sgd", [parameter(0)]), {}));
  assert.equal(sw.currentContext().seed, 5n);
});

test("scopes, contexts and workers draw different numbers, unless they are seeded", async () => {
  const task = () => {
    const draw = () => sw.randomUniform([], 0, 1).item();
    const seeded = Object.assign(new sw.Context(), { seed: 1 });
    return [seeded.use(draw), sw.scope(draw), sw.scope(draw), new sw.Context().use(draw)];
  };
  sw.setSeed(0);
  const all = [task(), ...(await Promise.all([inWorker(task), inWorker(task)]))];
  assert.equal(new Set(all.map(([seeded]) => seeded)).size, 1);
  assertDiffer(all.flatMap(([, ...others]) => others));
});

test("a cluster's processes draw different numbers, and its primary starts at seed 0", () => {
  const program = join(folder, "cluster.mjs");
  writeFileSync(
    program,
    `import cluster from "node:cluster";
     import * as sw from "${import.meta.resolve("strewn")}";
     console.log(String(sw.currentContext().seed));
     if (cluster.worker) cluster.worker.disconnect();
     else cluster.fork(), cluster.fork();`,
  );
  const seeds = execFileSync(process.execPath, [program], { encoding: "utf8" }).trim().split("\n");
  assert.deepEqual([seeds[0], new Set(seeds).size], ["0", 3]);
});
