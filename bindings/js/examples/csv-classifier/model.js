// The classifier: the sum of a bag's vectors, then a linear layer.
import * as sw from "strewn";

/** @import { Bag } from "./features.js" */

const WIDTH = 32;
const BATCH = 64;
const UNKNOWN_ROW = 0;

/** @param {sw.KeyMap} keys @param {Bag[]} bags */
function inputsOf(keys, bags) {
  const offsets = new Int32Array(bags.length);
  for (let row = 1; row < bags.length; row++) {
    offsets[row] = offsets[row - 1] + bags[row - 1].keys.length;
  }
  return {
    ids: keys.find(bags.flatMap((bag) => bag.keys)),
    weights: Float32Array.from(bags.flatMap((bag) => bag.weights)),
    offsets,
  };
}

/**
 * A graph from bags to probabilities, which holds its key map.
 * @param {Bag[]} bags @param {number[]} labels @param {number} classes @param {number} epochs
 */
export function train(bags, labels, classes, epochs) {
  const keys = new sw.KeyMap("string");
  for (const bag of bags) keys.add(bag.keys);
  const parameters = {
    table: sw.randomNormal([keys.rowCount, WIDTH], 0, 0.01, { requiresGrad: true }),
    weight: sw.randomNormal([classes, WIDTH], 0, 0.1, { requiresGrad: true }),
    bias: sw.full([classes], 0, { requiresGrad: true }),
  };
  const { table, weight, bias } = parameters;

  /** @param {Record<"ids" | "weights" | "offsets", sw.TensorLike>} inputs */
  function logits({ ids, weights, offsets }) {
    const sums = sw.embeddingBag(table, ids, "sum", {
      offsets,
      weights,
      paddingIndex: UNKNOWN_ROW,
    });
    return sw.linear(sums, weight, { bias });
  }

  const example = inputsOf(keys, bags.slice(0, 1));
  const training = sw.capture(
    (inputs) => ({ loss: sw.crossEntropy(logits(inputs), inputs.labels) }),
    { ...example, labels: Int32Array.of(labels[0]) },
  );
  const optimizer = new sw.Optimizer("adagrad", [table, weight, bias], { learningRate: 0.1 });
  for (let epoch = 0; epoch < epochs; epoch++) {
    const order = Array.from(sw.scope(() => sw.randomPermutation(bags.length).toArray("i32")));
    for (let start = 0; start < order.length; start += BATCH) {
      const rows = order.slice(start, start + BATCH);
      sw.scope(() => {
        const inputs = inputsOf(
          keys,
          rows.map((row) => bags[row]),
        );
        training.step(optimizer, { ...inputs, labels: rows.map((row) => labels[row]) });
      });
    }
  }

  const graph = sw.capture((inputs) => ({ probabilities: sw.softmax(logits(inputs)) }), example, {
    parameters,
  });
  graph.setKeyMap("keys", keys);
  return graph;
}

/** Each bag's likeliest class, and its probability. @param {sw.Graph} graph @param {Bag[]} bags */
export async function predict(graph, bags) {
  const { probabilities } = await graph.runAsync(inputsOf(graph.keyMap("keys"), bags));
  const { values, positions } = sw.topK(probabilities, 1);
  return { labels: positions.toArray("i32"), probabilities: values.toArray("f32") };
}
