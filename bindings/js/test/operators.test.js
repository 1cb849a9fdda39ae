// Each generated function once, as users call it: on lists, with its defaults.
import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import * as generated from "../dist/generated/operators.js";
import { assertClose, W } from "./support.js";

const { E, LN2, PI } = Math;
const pair = [
  [1, 2],
  [2, 1],
];

// The arguments and the result.
// prettier-ignore
const CALLS = {
  relu: [[[-1, 2]], [0, 2]],
  leakyRelu: [[[-1, 2], 0.5], [-0.5, 2]],
  sigmoid: [[0], 0.5],
  tanh: [[1], Math.tanh(1)],
  gelu: [[1], 0.84134],
  softplus: [[0], LN2],
  dropout: [[[1, 2], 0], [1, 2]],
  add: [[[1, 2], 3], [4, 5]],
  subtract: [[5, [1, 2]], [4, 3]],
  multiply: [[[1, 2], 3], [3, 6]],
  divide: [[1, 4], 0.25],
  floorDivide: [[-7n, 2n], -4],
  remainder: [[Int32Array.of(-7), 3], [2]],
  power: [[2, 3], 8],
  minimum: [pair, [1, 1]],
  maximum: [pair, [2, 2]],
  clip: [[[0, 5], 1, 2], [1, 2]],
  negate: [[1], -1],
  abs: [[-2], 2],
  sign: [[-2], -1],
  bitwiseAnd: [[6n, 3n], 2],
  bitwiseOr: [[6n, 3n], 7],
  bitwiseXor: [[6n, 3n], 5],
  bitwiseNot: [[6n], -7],
  shiftLeft: [[3n, 2n], 12],
  shiftRight: [[-7n, 1n], -4],
  equal: [[[1, 2], 2], [0, 1]],
  notEqual: [[[1, 2], 2], [1, 0]],
  less: [[[1, 2, 3], 2], [1, 0, 0]],
  lessEqual: [[[1, 2, 3], 2], [1, 1, 0]],
  greater: [[[1, 2, 3], 2], [0, 0, 1]],
  greaterEqual: [[[1, 2, 3], 2], [0, 1, 1]],
  isNan: [[[1, NaN]], [0, 1]],
  logicalAnd: [[[true, false], true], [1, 0]],
  logicalOr: [[[true, false], false], [1, 0]],
  logicalNot: [[[true, false]], [0, 1]],
  where: [[[true, false], 1, 2], [1, 2]],
  full: [[2, 7], [7, 7]],
  range: [[1, 4], [1, 2, 3]],
  randomUniform: [[[1], 3, 3.00001], [3]],
  randomNormal: [[[1], 3, 0], [3]],
  randomIntegers: [[[2], 3, 4], [3, 3]],
  randomPermutation: [[1], [0]],
  copy: [[W], W],
  cast: [[[1.5], "i32"], [1]],
  transfer: [[W], W],
  embedding: [[W, [3]], [[7, 8]]],
  embeddingBag: [[W, [0, 1, 3], "mean", { offsets: [0, 2] }], [[2, 3], [7, 8]]],
  multiEmbeddingBag: [[[W, W], [[[0, 1]], [2]], "sum", { offsets: [null, [0]] }], [[4, 6, 5, 6]]],
  compositeRays: [[[LN2], [1], [[4]], [0, 1]], [[2]]],
  square: [[3], 9],
  sqrt: [[9], 3],
  reciprocal: [[4], 0.25],
  exp: [[1], E],
  expm1: [[1], E - 1],
  log: [[2], LN2],
  log1p: [[1], LN2],
  sin: [[PI / 6], 0.5],
  cos: [[PI / 3], 0.5],
  tan: [[PI / 4], 1],
  erf: [[1], 0.8427],
  floor: [[1.5], 1],
  ceil: [[1.2], 2],
  round: [[[2.5, 2.6]], [2, 3]],
  take: [[W, [9], undefined, { mode: "fill", fillValue: 4 }], [[4, 4]]],
  gatherNd: [[W, [[2, 1]]], [6]],
  takeAlongAxis: [[pair, [[1], [1]], 1], [[2], [1]]],
  maskSelect: [[[1, 2], [false, true]], [2]],
  nonzero: [[[0, 3]], [[1]]],
  oneHot: [[[1], 3, "f32"], [[0, 1, 0]]],
  repeat: [[[1, 2], [2, 1]], [1, 1, 2]],
  edgesToCsr: [[[0, 1], [1, 0], 2], { offsets: [0, 1, 2], neighbors: [1, 0], order: [1, 0] }],
  aggregate: [[pair, [0, 2, 2], [0, 1], "sum"], [[3, 3], [0, 0]]],
  reshape: [[pair, -1], [1, 2, 2, 1]],
  transpose: [[[[1, 2]]], [[1], [2]]],
  slice: [[W, 0, -1, Infinity], [[7, 8]]],
  expand: [[[1], [2]], [1, 1]],
  concat: [[pair], [1, 2, 2, 1]],
  stack: [[pair], pair],
  split: [[[1, 2, 3], 0, [1, 2]], [[1], [2, 3]]],
  detach: [[W], W],
  squaredLoss: [[[3], [1]], 4],
  absoluteLoss: [[[3], [1]], 2],
  huberLoss: [[[3], [1]], 1.5],
  logisticLoss: [[[0], [1]], LN2],
  poissonLoss: [[[1], [2]], E - 2],
  rankingLoss: [[[1], [1]], LN2],
  crossEntropy: [[[[0, 0]], [1]], LN2],
  softmax: [[[[0, 0]]], [[0.5, 0.5]]],
  logSoftmax: [[[[0, 0]]], [[-LN2, -LN2]]],
  layerNorm: [[[[0, 2]]], [[-1, 1]]],
  l2Normalize: [[[[3, 4]]], [[0.6, 0.8]]],
  sort: [[pair], [[1, 2], [1, 2]]],
  argsort: [[[5, 7, 6], -1, { descending: true }], [1, 2, 0]],
  rank: [[[7, 5, 6]], [2, 0, 1]],
  topK: [[[5, 7, 6], 2], { values: [7, 6], positions: [1, 2] }],
  search: [[[[5], [7], [6]], [2], 2], { values: [14, 12], positions: [1, 2] }],
  invertPermutation: [[[2, 0, 1]], [1, 2, 0]],
  unique: [[[7n, 5n, 7n]], { values: [5, 7], inverse: [1, 0, 1], counts: [1, 2] }],
  bincount: [[[1, 1], 3], [0, 2, 0]],
  cumsum: [[[1, 2, 3]], [1, 3, 6]],
  searchsorted: [[[1, 3], [2]], [1]],
  matmul: [[[[1, 0]], pair], [[1, 2]]],
  linear: [[[[1, 0]], pair, { bias: [-5, 1], activation: "relu" }], [[0, 3]]],
  attention: [[[[0, 0]], pair, [[2], [4]]], [[3]]],
  rowDots: [[pair, pair], [5, 5]],
  pairwiseDots: [[[pair]], [[4]]],
  sum: [[W], 36],
  mean: [[W, 0], [4, 5]],
  prod: [[pair, [1], { keepAxes: true }], [[2], [2]]],
  min: [[W], 1],
  max: [[W], 8],
  argmin: [[pair, 1], [0, 1]],
  argmax: [[pair, 1], [1, 0]],
  indexCopy: [[[1, 2], [1], [5]], [1, 5]],
  indexAdd: [[[1, 2], [1], [5]], [1, 7]],
  indexFill: [[[1, 2], [1], 5], [1, 5]],
  indexReduce: [[[1, 2], [1], [5], 0, "prod"], [1, 10]],
  scatterNd: [[[1, 2], [[1]], [5], "sum"], [1, 7]],
  scatterAlongAxis: [[[1, 2], [0], [5], 0, "max"], [5, 2]],
  groupById: [[[1, 0, 1], 2], { offsets: [0, 1, 3], order: [1, 0, 2] }],
  segmentReduce: [[[1, 2, 3], [0, 2, 3], "max", { allOutputs: true }], { out: [2, 3], positions: [1, 2] }],
  unsortedSegmentReduce: [[[1, 2, 3], [1, 0, 1], 2, "sum"], [2, 4]],
  segmentSoftmax: [[[1, 1, 3], [0, 2, 3]], [0.5, 0.5, 1]],
  unsortedSegmentSoftmax: [[[1, 3, 1], [0, 1, 0], 2], [0.5, 1, 0.5]],
};

const STORIES = {
  fill() {
    const data = sw.tensor([1, 2]);
    sw.fill(data, 5);
    assert.deepEqual(data.toList(), [5, 5]);
  },
  renormRows() {
    const table = sw.tensor([
      [3, 4],
      [3, 4],
    ]);
    sw.renormRows(table, [1], 1);
    assertClose(table.toList(), [
      [3, 4],
      [0.6, 0.8],
    ]);
  },
  "quantizeRows dequantizeRows asQuantized"() {
    const packed = sw.quantizeRows([[0, 51, 255]], 8);
    assert.deepEqual([packed.quantizedBits, packed.quantizedWidth], [8, 3]);
    const bytes = sw.tensor(packed.toArray(), { shape: packed.shape });
    assertClose(sw.dequantizeRows(sw.asQuantized(bytes, 8, 3)).toList(), [[0, 51, 255]]);
  },
  "hashGridTable hashGrid"() {
    const grid = { levels: 1, baseResolution: 4 };
    const { shape } = sw.hashGridTable(2, 1, grid);
    const table = sw.reshape(sw.range(0, shape[0]), shape);
    assertClose(sw.hashGrid(table, [[0.5, 0.5]], grid).toList(), [[10]]);
  },
};

function assertGives(result, expected) {
  if (result instanceof sw.Tensor) return assertClose(result.toList(), expected);
  assert.deepEqual(Object.keys(result), Object.keys(expected));
  for (const key in expected) assertGives(result[key], expected[key]);
}

for (const [name, [given, expected]] of Object.entries(CALLS)) {
  test(name, () => {
    const result = sw[name](...given);
    assertGives(result, expected);
    if (`${name}Into` in sw) {
      sw.fill(result, 0);
      sw[`${name}Into`](result, ...given);
      assertGives(result, expected);
    }
    if (`${name}InPlace` in sw) {
      const data = sw.tensor(given[0]);
      sw[`${name}InPlace`](data, ...given.slice(1));
      assertGives(data, expected);
    }
  });
}

for (const [name, story] of Object.entries(STORIES)) test(name, story);

test("every operator is called here", () => {
  const called = [...Object.keys(CALLS), ...Object.keys(STORIES).join(" ").split(" ")];
  const missing = (name) => !called.includes(name.replace(/(Into|InPlace)$/, ""));
  assert.deepEqual(Object.keys(generated).filter(missing), []);
});
