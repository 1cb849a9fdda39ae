// Times an ONNX model in WebAssembly, for benchmarks/workloads/wasm.py. FOLDER holds model.onnx and
// the sets of ids. Each call goes from a typed array of ids to one of scores.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";

import * as sw from "strewn";

import { answer } from "./protocol.js";

const folder = process.argv[2];
const model = await readFile(join(folder, "model.onnx"));
const { ids } = await sw.load(join(folder, "ids.safetensors"));
const [count, ...shape] = ids.shape;
const sets = Array.from({ length: count }, (_, set) => sw.take(ids, set).toArray("i32"));

/** @returns {import("./protocol.js").Call} */
function inStrewn() {
  const graph = sw.Graph.loadBytes(model);
  /** @param {number} number */
  const result = (number) =>
    sw.scope(() =>
      graph.run({ ids: sw.tensor(sets[number % count], { shape }) }).scores.toArray("f32"),
    );
  return {
    result,
    repeat(first, end) {
      for (let number = first; number < end; number++) result(number);
    },
  };
}

/** @param {number} threads @returns {Promise<import("./protocol.js").Call>} */
async function inOnnxRuntime(threads) {
  // It is no dependency of the package: NODE_PATH says where it is.
  const ort = createRequire(import.meta.url)("onnxruntime-web");
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(model);
  /** @param {number} number */
  const result = async (number) =>
    (await session.run({ ids: new ort.Tensor(sets[number % count], shape) })).scores.data;
  return {
    result,
    async repeat(first, end) {
      for (let number = first; number < end; number++) await result(number);
    },
  };
}

// A call is "strewn", or ONNX Runtime's number of threads.
await answer((name) => (name === "strewn" ? inStrewn() : inOnnxRuntime(Number(name))));
// Its workers would keep the process alive.
process.exit();
