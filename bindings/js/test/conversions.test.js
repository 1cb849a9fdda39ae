// What JavaScript's own operators and functions make of Strewn's objects.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import * as sw from "strewn";

import { lookup, parameter } from "./models.js";
import { assertClose, assertRefused, inWorker, W } from "./support.js";

const others = () => [
  new sw.KeyMap("string", ["a"]),
  new sw.Optimizer("sgd", [parameter(1)]),
  new sw.Archive(),
  new sw.Context(),
  lookup(),
];

test("a tensor of one element is that element", () => {
  for (const loss of [sw.sum([1, 9]), sw.tensor([[10n]]), sw.sum(parameter([1, 9]))]) {
    assert.deepEqual(
      [loss < 100, loss > 1, loss == 10, loss >= sw.tensor(11)],
      [true, true, true, false],
    );
    assert.deepEqual([Number(loss), loss + 1, -loss, Math.log10(loss)], [10, 11, -10, 1]);
    assert.deepEqual([`${loss}`, "loss " + loss, isNaN(loss)], ["10", "loss 10", false]);
  }
  const [no, id] = [sw.less(2, 1), sw.tensor(2n ** 62n + 1n)];
  assert.deepEqual([`${no}`, no == false, Number(no)], ["false", true, 0]);
  assert.deepEqual(
    [`${id}`, BigInt(id), id > 2n ** 62n],
    ["4611686018427387905", 2n ** 62n + 1n, true],
  );
  assert.throws(() => id + 1, TypeError);
});

test("several elements, or none, are no number", () => {
  for (const tensor of [sw.tensor(W), sw.tensor([])]) {
    for (const convert of [
      Number,
      Math.abs,
      (x) => x < 1,
      (x) => x + 1,
      (x) => x == 1,
      (x) => `${x}`,
    ]) {
      assertRefused(() => convert(tensor), "shape", /not one element; toList/);
    }
  }
});

test("printing shows a small tensor's values, and never fails", () => {
  const released = sw.tensor(1);
  released.release();
  const tensors = [sw.tensor([true]), sw.full(1001, 0), sw.tensor([2n ** 60n]), released];
  assert.deepEqual(
    tensors.map((tensor) => inspect(tensor)),
    ["Tensor(bool [1]) [ true ]", "Tensor(f32 [1001])", "Tensor(i64 [1])", "Tensor(released)"],
  );
  assert.equal(sw.tensor(W).toString(), "Tensor(f32 [4, 2])");
  assert.equal(inspect(others()), "[ [KeyMap], [Optimizer], [Archive], [Context], [Graph] ]");
});

test("JSON holds a tensor's values, or there is an error", () => {
  const state = { table: sw.tensor(W), mask: sw.less([1, 2], 2), count: sw.tensor(3n) };
  assert.deepEqual(JSON.parse(JSON.stringify(state)), { table: W, mask: [true, false], count: 3 });
  assertRefused(() => JSON.stringify(sw.tensor([2n ** 60n])), "dtype", /beyond 2\^53/);
  assertRefused(() => JSON.stringify(sw.quantizeRows(W, 8)), "dtype", /dequantizeRows/);
  for (const resource of others()) {
    const kind = new RegExp(`^JSON.stringify: this is an? ${resource.constructor.name}`);
    assertRefused(() => JSON.stringify({ resource }), "argument", kind);
  }
});

test("no object is taken for an empty one", () => {
  for (const resource of [sw.tensor(W), ...others()]) {
    assert.throws(() => structuredClone({ resource }), {
      name: "DataCloneError",
      message: /toArray/,
    });
    assertRefused(() => Array.from(resource), "argument", /^iteration/);
    assertRefused(() => new Float32Array(resource), "argument", /^iteration/);
  }
  assert.notDeepEqual(sw.tensor(1), sw.tensor(2));
});

test("a tensor goes to a worker as the README shows", async () => {
  const table = sw.tensor(W, { dtype: "bf16" });
  const sent = { data: table.toArray(), dtype: table.dtype, shape: table.shape };
  const received = await inWorker(({ data, ...layout }) => {
    const copy = sw.tensor(data, layout);
    return [copy.dtype, copy.toList()];
  }, sent);
  assert.deepEqual(received, ["bf16", W]);
});

test("a term that JavaScript's arithmetic has cut from its gradient is refused", () => {
  const weight = parameter([0.3, 0.7]);
  for (const scaled of [Number, (x) => 0.01 * x, (x) => x / 3, (x) => -2.5 * x]) {
    const term = scaled(sw.sum(sw.square(weight)));
    assertRefused(() => sw.add(sw.sum(weight), term), "autograd", /without its gradient/);
  }
  assertRefused(() => sw.tensor(+sw.max(weight)), "autograd", /without its gradient/);
  const best = +sw.sum(weight);
  assert.equal(new sw.Archive({ best }).tensor("best").item(), best);
  const cut = sw.sum(weight.toList().map((value) => value ** 2));
  assertRefused(() => sw.grad(cut, [weight]), "autograd", /values that were read/);
});

test("printing, branches and constants leave a gradient whole", () => {
  const weight = parameter([0.3, 0.7]);
  let total = 0;
  for (let step = 1; step < 200; step++) {
    let loss = sw.sum(sw.square(weight));
    assert.match(`${loss} ${JSON.stringify(loss)} ${inspect(loss)}`, /^0\.5.* 0\.5.* 0\.5/);
    if (sw.max(weight) > 0 && loss < 100) loss = sw.multiply(loss, 1 / step);
    loss = sw.add(loss, 0.1 * loss.item());
    assertClose(sw.grad(loss, [weight])[0].toList(), [0.6 / step, 1.4 / step]);
    total += loss;
    assertClose(sw.add(total, 0).item(), total);
  }
});
