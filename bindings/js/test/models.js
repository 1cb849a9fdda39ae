import * as sw from "strewn";

import { W } from "./support.js";

export const parameter = (values) => sw.tensor(values, { requiresGrad: true });

/** A graph whose `total` is the sum of the rows `ids` of its `table`. */
export function lookup(table = parameter(W)) {
  const body = ({ ids }) => ({ total: sw.sum(sw.embedding(table, ids)) });
  return sw.capture(body, { ids: BigInt64Array.of(0n) }, { parameters: { table } });
}

export const descent = (graph) => new sw.Optimizer("sgd", graph.parameters(), { learningRate: 1 });
