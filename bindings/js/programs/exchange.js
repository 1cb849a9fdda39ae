// The model that every binding trains and reads, as bindings/vectors/README.md describes it.
import { readFile } from "node:fs/promises";
import { join } from "node:path";

import * as sw from "strewn";

const [WIDTH, CLASSES, STEPS] = [8, 3, 50];

const [command, texts, folder] = process.argv.slice(2);
const [weightsPath, graphPath] = ["model.safetensors", "model.onnx"].map((name) =>
  join(folder, name),
);

const lines = (await readFile(texts, "utf8"))
  .split("\n")
  .filter(Boolean)
  .map((line) => line.split(" "));
const labels = lines.map(([label]) => Number(label));
const words = lines.flatMap((line) => line.slice(1));
const sizes = BigInt64Array.from(lines, (line) => BigInt(line.length - 1));
const offsets = sw.cumsum(sizes, 0, { exclusive: true });

/** @param {Record<string, sw.Tensor>} parameters @param {Record<"ids" | "offsets", sw.Tensor>} inputs */
function logits({ table, weight, bias }, { ids, offsets }) {
  return sw.linear(sw.embeddingBag(table, ids, "mean", { offsets }), weight, { bias });
}

async function train() {
  const keys = new sw.KeyMap("string", words);
  const inputs = { ids: keys.find(words), offsets };
  /** @param {number[]} shape */
  const random = (...shape) => sw.randomNormal(shape, 0, 0.1, { requiresGrad: true });
  const parameters = {
    table: random(keys.rowCount, WIDTH),
    weight: random(CLASSES, WIDTH),
    bias: random(CLASSES),
  };
  const optimizer = new sw.Optimizer("adagrad", Object.values(parameters), { learningRate: 0.5 });
  for (let step = 0; step < STEPS; step++) {
    sw.crossEntropy(logits(parameters, inputs), labels).backward();
    optimizer.step();
  }

  const archive = new sw.Archive(parameters);
  keys.save(archive, "words.");
  await archive.save(weightsPath);
  const graph = sw.capture(
    (given) => ({ probabilities: sw.softmax(logits(parameters, given)) }),
    inputs,
    { parameters },
  );
  graph.setKeyMap("words", keys);
  await graph.save(graphPath);
  return sw.softmax(logits(parameters, inputs));
}

async function weights() {
  const archive = await sw.Archive.load(weightsPath);
  const ids = sw.KeyMap.load(archive, "words.").find(words);
  return sw.softmax(logits(archive.tensors(), { ids, offsets }));
}

async function graph() {
  const model = await sw.Graph.load(graphPath);
  const ids = model.findRows(model.keyMap("words"), words);
  return model.run({ ids, offsets: sw.add(offsets, model.indexBase) }).probabilities;
}

/** @type {Record<string, () => Promise<sw.Tensor>>} */
const COMMANDS = { train, weights, graph };
const rows = /** @type {number[][]} */ ((await COMMANDS[command]()).toList());
for (const row of rows) console.log(row.map((value) => value.toFixed(9)).join(" "));
