import * as sw from "strewn";

onmessage = async ({ data: { data, shape } }) => {
  const seed = String(sw.currentContext().seed);
  const table = sw.tensor(data, { shape, requiresGrad: true });
  const graph = sw.capture(
    ({ ids }) => ({ loss: sw.embedding(table, ids) }),
    { ids: [0n] },
    { parameters: { table } },
  );
  await graph.stepAsync(new sw.Optimizer("sgd", [table], { learningRate: 1 }), { ids: [1] });
  postMessage({ seed, bytes: new sw.Archive({ table }).saveBytes() });
};
