// A program as users write it, which the published types must accept with no cast, and then what
// they must refuse. The type checker runs this.
import * as sw from "strewn";

interface Weights {
  table: sw.Tensor;
  bias: sw.Tensor;
}

interface Batch {
  ids: Int32Array;
  labels: number[];
}

const options: sw.OptimizerOptions = { learningRate: 0.5, sparseRule: "lazy" };
const words = new sw.KeyMap("string", ["oak", "cod"]);
const weights: Weights = sw.scope(() => ({
  table: sw.randomNormal([words.rowCount, 2], 0, 0.1, { requiresGrad: true }),
  bias: sw.full(2, 0, { requiresGrad: true }),
}));
const optimizer = new sw.Optimizer("adagrad", [weights.table, weights.bias], options);
const scores = (ids: sw.TensorLike) => sw.add(sw.embedding(weights.table, ids), weights.bias);

export function learn(keys: string[], labels: number[]): number {
  return sw.scope(() => {
    [weights.table] = sw.addRows([weights.table], { optimizer, keyMap: words, keys });
    const loss = sw.crossEntropy(scores(words.find(keys)), labels);
    const [byTable, byBias] = sw.grad(loss, [weights.table, weights.bias]);
    loss.backward();
    optimizer.step();
    return +loss < 100 ? loss.item() : sw.sum(byTable).item() + sw.sum(byBias).item();
  });
}

export function best(word: string): { labels: number[]; margin: number } {
  using ids = words.find([word]);
  const { values, positions } = sw.topK(
    sw.noGrad(() => scores(ids)),
    2,
  );
  const [first, second] = sw.split(values, 1, [1, 1]);
  return { labels: positions.toList(2).flat(), margin: sw.subtract(first, second).item() };
}

export const rows: number[][] = weights.table.toList();
export const total: number = weights.bias.toArray("f32").reduce((sum, value) => sum + value, 0);
export const sent: ArrayBuffer = weights.table.toArray().buffer;
export const filled: Float64Array = weights.bias.read(new Float64Array(weights.bias.extent(0)));

const batch: Batch = { ids: Int32Array.of(1), labels: [0] };
const graph = sw.capture(
  ({ ids, labels }) => ({ loss: sw.crossEntropy(scores(ids), labels) }),
  { ids: [1n], labels: [0n] },
  { parameters: weights },
);

export async function checkpoint(path: string): Promise<Blob> {
  const { loss } = await graph.stepAsync(optimizer, batch);
  await sw.save(path, weights, { loss: `${loss}` });
  const archive = new sw.Archive({ ...weights });
  words.save(archive, "words.");
  return new Blob([archive.saveBytes(), graph.saveBytes()]);
}

export async function resume(path: string): Promise<[Weights, string[], BigInt64Array, number]> {
  const served = await sw.Graph.load<"loss">(path, { mapped: true });
  return [
    await sw.load<keyof Weights>(path),
    sw.KeyMap.load(await sw.Archive.load(path), "words.", "string").keys(),
    served.keyMap("users", "integer").keys(),
    served.run(batch).loss.item(),
  ];
}

export function isBadBatch(error: unknown): boolean {
  return error instanceof sw.StrewnError && error.code === "autograd";
}

export async function languageAndVector(text: string): Promise<[string | undefined, sw.Tensor]> {
  const model = await sw.FastText.load(new URL("lid.176.ftz", import.meta.url));
  const { labels } = await model.predictAsync(text, { k: 2 });
  return [labels[0]?.[0], (await sw.Embedder.load("model")).quantize(4).embed([text])];
}

export async function sort(
  texts: string[],
  signal: AbortSignal,
): Promise<[string, number, string[]]> {
  const teams = await sw.TextClassifier.fit(texts, ["card", "refund"], { signal });
  const tags = await sw.TextClassifier.fitRows([{ text: "late", label: ["post", "urgent"] }]);
  const [guess] = await teams.predict("lost", { k: 1 });
  return [await teams.predict("lost"), guess?.probability ?? 0, (await tags.predict(texts)).flat()];
}

export async function shop(): Promise<[number[], number[][], sw.Scored<string>[], number]> {
  const model = await sw.Recommender.fit(["ann"], Int32Array.of(3), {
    itemFeatures: { 3: ["hot"] },
  });
  const loaded = await sw.Recommender.load<string>(new URL("shop.safetensors", import.meta.url));
  // @ts-expect-error An id that was given as a bigint may come back as one.
  const wide: number[] = (await sw.Recommender.fit([1], [2n ** 60n])).items();
  return [
    await model.recommend("ann", 5, { candidates: wide }),
    await model.similar([3, 4]),
    await loaded.recommendFor(["tea"], 5, { scores: true }),
    await loaded.predict(1n, "tea"),
  ];
}

// @ts-expect-error The graph has no such output.
void graph.run(batch).columns;
// @ts-expect-error An input is no text.
graph.run({ ids: "1", labels: [0] });
// @ts-expect-error There is no such reduction.
sw.embeddingBag(weights.table, batch.ids, "median");
// @ts-expect-error The keys are strings.
words.find([1]);
// @ts-expect-error The keys are strings here too.
sw.addRows([weights.table], { keyMap: words, keys: [1] });
// @ts-expect-error A copy would be changed in place.
sw.fill(batch.ids, 0);
// @ts-expect-error A list of two axes has no numbers for entries.
export const flat: number[] = weights.table.toList(2);
// @ts-expect-error There is one gradient for each input.
export const [, extra] = sw.grad(weights.bias, [weights.bias]);
// @ts-expect-error Tensors are saved by name.
void sw.save("model", weights.table);
