import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import * as sw from "strewn";
import * as raw from "strewn/raw";

import { assertRefused, W } from "./support.js";

test("each typed array keeps its type and its values, in and out", () => {
  const arrays = {
    f32: Float32Array.of(1.5, -0, NaN),
    f64: Float64Array.of(Math.PI),
    i8: Int8Array.of(-128),
    u8: Uint8Array.of(0, 255),
    i32: Int32Array.of(9, -(2 ** 31), 9).subarray(1, 2),
    u32: Uint32Array.of(2 ** 32 - 1),
    i64: BigInt64Array.of(-(2n ** 63n), 2n ** 63n - 1n),
  };
  for (const [dtype, array] of Object.entries(arrays)) {
    const tensor = sw.tensor(array);
    assert.deepEqual([tensor.dtype, tensor.toArray()], [dtype, array]);
  }
});

test("a tensor is a copy, and so is what it gives", () => {
  const array = Float32Array.of(1, 2);
  const tensor = sw.tensor(array);
  array[0] = tensor.toArray()[1] = 9;
  assert.deepEqual(tensor.toList(), [1, 2]);
});

test("only the layout operators give views", () => {
  const sharesMemory = (make) => {
    const source = sw.tensor([1, 2]);
    sw.fill(make(source), 0);
    return source.toList().includes(0);
  };
  const views = [sw.transpose, sw.detach, (x) => sw.slice(x, 0, 0, 1), (x) => sw.reshape(x, -1)];
  const copies = [
    sw.copy,
    sw.transfer,
    (x) => sw.cast(x, "f32"),
    (x) => sw.concat([x]),
    (x) => sw.dropout(x, 0),
    (x) => new sw.Archive({ x }).tensor("x"),
    (x) => sw.capture(({ x }) => ({ y: sw.detach(x) }), { x }).run({ x }).y,
  ];
  for (const make of [...views, ...copies]) {
    assert.equal(sharesMemory(make), views.includes(make), String(make));
  }
});

test("lists give f32, i64 or bool, or take the other operands' type", () => {
  assert.deepEqual(
    [1, 1n, true].map((value) => sw.tensor([value]).dtype),
    ["f32", "i64", "bool"],
  );
  assert.equal(sw.add(Float64Array.of(0), 0.1).item(), 0.1);
  assert.deepEqual(sw.tensor([Float32Array.of(1), [2]]).toList(), [[1], [2]]);
  assert.deepEqual(sw.tensor([[], []]).shape, [2, 0]);
});

test("16-bit floats travel as f32", () => {
  assert.deepEqual(sw.tensor([2049], { dtype: "f16" }).toArray(), Float32Array.of(2048));
  assert.equal(sw.tensor(Float64Array.of(257), { dtype: "bf16" }).item(), 256);
});

test("a view is read in its own order, into a new array or the caller's", () => {
  const view = sw.transpose(sw.tensor(Int32Array.of(1, 2, 3, 4), { shape: [2, 2] }));
  assert.deepEqual([view.strides, view.ndim, view.size, view.device], [[1, 2], 2, 4, "cpu"]);
  assert.deepEqual(view.toArray("u8"), Uint8Array.of(1, 3, 2, 4));
  const pixels = new Uint8ClampedArray(5).fill(9);
  view.read(pixels.subarray(1));
  assert.deepEqual([...pixels], [9, 1, 3, 2, 4]);
  assert.throws(() => view.read(pixels), sw.StrewnError);
  assert.deepEqual([...pixels], [9, 1, 3, 2, 4]);
  assert.equal(inspect(view), "Tensor(i32 [2, 2]) [ [ 1, 3 ], [ 2, 4 ] ]");
});

test("arrays stay whole when WebAssembly's memory grows in a call", () => {
  const large = new Float32Array(2 ** 23).fill(1);
  assert.deepEqual(
    sw
      .concat([large, [2]])
      .toArray()
      .slice(-2),
    Float32Array.of(1, 2),
  );
});

test("bad values and arguments are named", () => {
  const refusals = [
    [() => sw.tensor([[1], [2, 3]]), "shape", /data is ragged/],
    [() => sw.tensor([1, "2"]), "dtype", /"2" at position 1/],
    [() => sw.tensor([256], { dtype: "u8" }), "dtype", /256 at position 0, which is no u8/],
    [() => sw.tensor(Int16Array.of(1)), "dtype", /an Int16Array/],
    [() => sw.tensor([1, 2], { shape: [3] }), "shape", /data has 2 values/],
    [() => sw.tensor([1], { dtype: "toString" }), "argument", /not one of "f32"/],
    [() => sw.tensor([2n ** 60n]).item(), "dtype", /beyond 2\^53/],
    [() => sw.tensor(W).item(), "shape", /not one element/],
    [() => sw.tensor(W).toList(1), "shape", /ndim is 1, and the shape is \[4, 2\]/],
    [() => sw.tensor(sw.tensor(W)), "argument", /use copy or cast/],
    [() => sw.take(W, [0.5]), "dtype", /^take: indices has 0.5 at position 0/],
    [() => sw.take(W, [NaN]), "dtype", /indices has NaN/],
    [() => sw.take(W, undefined), "argument", /indices is undefined/],
    [() => sw.take(W, [0], "0"), "argument", /axis is "0"/],
    [() => sw.take(W, [0], 0, { fill_value: 1 }), "argument", /"fill_value", which is none of/],
    [() => sw.fill(Float32Array.of(1), 0), "argument", /must be of the class Tensor/],
    [() => sw.full([2 ** 20, 2 ** 30], 0), "memory", /full/],
    [() => new sw.Tensor(8), "argument", /cannot make one/],
  ];
  for (const refusal of refusals) assertRefused(...refusal);
});

test("an index error keeps all 64 bits of its value", () => {
  assert.throws(() => sw.take(W, [0n, 2n ** 62n + 1n]), {
    function: "take",
    value: 2n ** 62n + 1n,
    position: 1,
  });
});

test("a context has its own seed and index base", () => {
  const draw = () => sw.randomUniform(3, 0, 1).toList();
  sw.setSeed(-(2n ** 63n));
  const first = draw();
  const context = Object.assign(new sw.Context(), { seed: -(2n ** 63n), indexBase: 1 });
  assert.deepEqual(context.use(draw), first);
  assert.equal(context.seed, sw.currentContext().seed);
  assert.notDeepEqual(draw(), first);
  assert.deepEqual(context.use(() => sw.take(W, 1)).toList(), W[0]);
  assert.deepEqual(sw.take(W, 1).toList(), W[1]);
  assertRefused(() => (context.device = "abacus"), "backend", /abacus/);
});

test("the runtime tells what it runs on", () => {
  assert.match(sw.version, /^\d+\.\d+\.\d+$/);
  assert.equal(sw.backends()[0], "cpu");
  assert.equal(sw.simdTarget(), sw.simdTargets()[0]);
  if (sw.engine === "wasm") assert.equal(sw.simdTarget(), "wasm");
  sw.setNumThreads(1);
  assert.equal(sw.numThreads(), 1);
});

test("the raw layer shares tensors with the rest", () => {
  const tensor = sw.tensor(W);
  const handle = raw.handleOf(tensor);
  raw.stw_tensor_retain(handle);
  tensor.release();
  assert.equal(raw.stw_dtype_name(raw.stw_tensor_dtype(handle)), "f32");
  assert.deepEqual(raw.adoptTensor(handle).toList(), W);
});
