import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import * as sw from "strewn";

import { assertRefused, inWorker, W } from "./support.js";

function liveTensors() {
  sw.trimMemory();
  return sw.memoryCounters().liveTensors;
}

const MEBIBYTE = 2 ** 18;

for (const waits of [false, true]) {
  const loop = waits ? "an asynchronous" : "a synchronous";
  test(`5,000 discarded results of 1 MiB in ${loop} loop stay under 500 MB`, async () => {
    const table = sw.full([1, MEBIBYTE], 1);
    for (let round = 0; round < 5000; round++) {
      sw.take(table, [0]);
      if (waits) await setImmediate();
    }
    assert.ok(process.resourceUsage().maxRSS * 1024 < 500e6);
    assert.equal(sw.sum(table).item(), MEBIBYTE);
  });
}

test("discarded results give way before the memory limit fails a call", (t) => {
  sw.trimMemory();
  sw.setMemoryLimit(16 * 2 ** 20);
  t.after(() => sw.setMemoryLimit(0));
  for (let round = 0; round < 40; round++) sw.full(MEBIBYTE, 1);
  assertRefused(() => sw.full(20 * MEBIBYTE, 1), "memory", /limit/);
});

test("use after release is an error, and releasing twice is harmless", () => {
  const table = sw.tensor(W, { requiresGrad: true });
  const uses = [
    [new sw.Optimizer("sgd", [table]), (it) => it.step()],
    [new sw.KeyMap("string"), (it) => it.find("a")],
    [new sw.Archive(), (it) => it.names()],
    [new sw.Context(), (it) => it.use(() => 0)],
    [sw.capture(({ x }) => ({ y: sw.abs(x) }), { x: 1 }), (it) => it.run({ x: 1 })],
    [sw.tensor(1), (it) => it.shape],
    [table, (it) => sw.take(it, [0])],
  ];
  for (const [resource, use] of uses) {
    use(resource);
    resource[Symbol.dispose]();
    resource.release();
    assert.ok(resource.released);
    assertRefused(() => use(resource), "argument", /was released/);
  }
});

test("a view and a recorded result outlive their sources", () => {
  const table = sw.tensor(W, { requiresGrad: true });
  const loss = sw.scope(() => sw.sum(sw.square(sw.take(table, [1]))));
  const view = sw.scope(() => sw.slice(sw.tensor(W), 0, 3, 4));
  assert.deepEqual(view.toList(), [[7, 8]]);
  assert.deepEqual(sw.grad(loss, [table])[0].toList()[1], [6, 8]);
});

test("a failure leaves no tensor behind", () => {
  const before = liveTensors();
  assert.throws(() => sw.scope(() => sw.take(sw.tensor(W), [4])), { code: "index" });
  assert.throws(() => sw.embeddingBag(W, [0], "sum", { offsets: "0" }), { code: "argument" });
  assert.throws(() => sw.tensor([1n], { requiresGrad: true }), sw.StrewnError);
  assert.equal(sw.memoryCounters().liveTensors, before);
});

test("a worker computes, and leaves no memory behind", async () => {
  const before = liveTensors();
  const answer = await inWorker(() => {
    globalThis.model = sw.full(100, 2);
    return [sw.engine, sw.sum(globalThis.model).item()];
  });
  assert.deepEqual(answer, [sw.engine, 200]);
  assert.equal(liveTensors(), before);
});
