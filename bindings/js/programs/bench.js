// Times calls as benchmarks/bindings/README.md describes.
import * as sw from "strewn";

import { answer } from "./protocol.js";

const { table, ids, offsets, gradient, values } = await sw.load(process.argv[2]);
const [rows, width] = table.shape;
const sets = Array.from({ length: ids.shape[0] }, (_, set) => sw.take(ids, set).toArray("i32"));

/** @param {Int32Array} ids @param {Float32Array} table */
function gatherOwn(ids, table) {
  const result = new Float32Array(ids.length * width);
  for (let place = 0, to = 0; place < ids.length; place++) {
    const from = ids[place] * width;
    for (let column = 0; column < width; column++) result[to++] = table[from + column];
  }
  return result;
}

/** @param {Int32Array} ids @param {Float32Array} values */
function scatterAddOwn(ids, values) {
  const result = new Float32Array(rows * width);
  for (let place = 0, from = 0; place < ids.length; place++) {
    const to = ids[place] * width;
    for (let column = 0; column < width; column++) result[to + column] += values[from++];
  }
  return result;
}

/** Each prepares a call. @type {Record<string, () => (ids: Int32Array) => sw.Tensor | Float32Array>} */
const CALLS = {
  step() {
    table.requiresGrad = true;
    const optimizer = new sw.Optimizer("adagrad", [table], { learningRate: 0.01 });
    return (ids) => {
      const bags = sw.embeddingBag(table, ids, "sum", { offsets });
      bags.backward(gradient);
      optimizer.step();
      return bags;
    };
  },
  gather: () => (ids) => sw.take(table, ids),
  gather_read: () => (ids) => sw.scope(() => sw.take(table, ids).toArray("f32")),
  gather_own() {
    const own = table.toArray("f32");
    return (ids) => gatherOwn(ids, own);
  },
  scatter_add: () => (ids) => sw.unsortedSegmentReduce(values, ids, rows, "sum"),
  scatter_add_own() {
    const own = values.toArray("f32");
    return (ids) => scatterAddOwn(ids, own);
  },
};

await answer((name) => {
  const call = CALLS[name]();
  return {
    result(number) {
      const result = call(sets[number % sets.length]);
      return result instanceof sw.Tensor ? result.toArray("f32") : result;
    },
    repeat(first, end) {
      for (let number = first; number < end; number++) {
        const result = call(sets[number % sets.length]);
        if (result instanceof sw.Tensor) result.release();
      }
    },
  };
});
