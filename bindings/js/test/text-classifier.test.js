import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as sw from "strewn";

import { assertBadRow, MANY, TEAMS, TEXTS } from "./ready-made.js";
import { assertClose, assertRefused, scratchFolder } from "./support.js";
import { MODEL2VEC } from "./text-models.js";

const { TextClassifier } = sw;
const folder = scratchFolder();
const fitted = (options) => TextClassifier.fit(TEXTS, TEAMS, options);

test("it answers a text with a label, and texts with an array", async () => {
  const model = await fitted();
  assert.deepEqual([model.labels, model.isMultiLabel], [["card", "refund"], false]);
  assert.equal(await model.predict("a stolen card"), "card");
  assert.deepEqual(await model.predict(["refund it", "lost card"]), ["refund", "card"]);
  assert.deepEqual(await model.predict([]), []);
});

test("k and threshold give labels with their probabilities, best first", async () => {
  const model = await fitted();
  const [best, next] = await model.predict("refund", { k: 5 });
  assert.deepEqual([best.label, next.label], ["refund", "card"]);
  assertClose(best.probability + next.probability, 1);
  assert.deepEqual(await model.predict(["refund"], { k: 1 }), [[best]]);
  assert.deepEqual(await model.predict("refund", { threshold: 0.5 }), [best]);
  await assert.rejects(model.predict("refund", { top: 1 }), /has "top", which is none of k/);
});

test("integer labels are exact, from any array", async () => {
  const wide = 2n ** 63n - 1n;
  for (const [labels, answers] of [
    [Uint8Array.of(7, 7, 0, 0), [7, 7, 0, 0]],
    [Float64Array.of(-1, -1, 2 ** 40, 2 ** 40), [-1, -1, 2 ** 40, 2 ** 40]],
    [BigInt64Array.of(wide, wide, 3n, 3n), [wide, wide, 3, 3]],
  ]) {
    assert.deepEqual(await (await TextClassifier.fit(TEXTS, labels)).predict(TEXTS), answers);
  }
});

test("arrays of labels make it multi-label", async () => {
  const texts = ["red apple", "red car", "green apple", "blue sky"];
  const labels = [["fruit", "red"], ["red"], ["fruit"], []];
  const tenfold = (rows) => Array(10).fill(rows).flat();
  const model = await TextClassifier.fit(tenfold(texts), tenfold(labels));
  const answers = (await model.predict(texts)).map((each) => each.toSorted());
  assert.deepEqual([model.isMultiLabel, answers], [true, labels]);
  await model.learn("ripe lime", ["fruit", "sour"]);
  assert.deepEqual(model.labels, ["fruit", "red", "sour"]);
});

test("labels may be strings although the first slices have none", async () => {
  const labels = Array(MANY).fill([]).with(-1, ["rare", "odd"]);
  const model = await TextClassifier.fit(Array(MANY).fill("a"), labels, { epochs: 1 });
  assert.deepEqual(model.labels, ["rare", "odd"]);
});

test("it learns a new label, and evaluates", async () => {
  const model = await fitted();
  await model.learn(["parcel never came", "late parcel"], ["post", "post"]);
  assert.equal(await model.predict("late parcel"), "post");
  const figures = await model.evaluate([...TEXTS, "hello"], ["card", ...TEAMS.slice(1), "other"]);
  assert.deepEqual([figures.texts, figures.unknown, figures.accuracy], [5, 1, 0.8]);
});

test("a path, a URL, bytes and an archive give the same model", async () => {
  const model = await fitted();
  const path = join(folder, "tickets.safetensors");
  await model.save(path);
  const archive = model.toArchive();
  archive.setMetadata("mine", "kept beside it");
  const copies = [
    await TextClassifier.load(path),
    await TextClassifier.load(pathToFileURL(path)),
    await TextClassifier.load(new URL(`data:;base64,${readFileSync(path, "base64")}`)),
    TextClassifier.loadBytes(model.saveBytes()),
    TextClassifier.fromArchive(archive),
  ];
  const guesses = await model.predict(TEXTS, { k: 2 });
  for (const copy of copies) assert.deepEqual(await copy.predict(TEXTS, { k: 2 }), guesses);
  await assert.rejects(sw.Recommender.load(path), { code: "format" });
  assertRefused(() => TextClassifier.fromArchive(new sw.Archive()), "format", /text classifier/);
});

test("a quantised copy answers alike, and an embedder is used", async () => {
  const model = await fitted({ embedder: await sw.Embedder.load(MODEL2VEC) });
  const small = await model.quantize(4);
  assert.deepEqual(await small.predict(TEXTS), TEAMS);
  assert.ok(small.saveBytes().length < model.saveBytes().length);
  assert.ok((await fitted()).saveBytes().length < small.saveBytes().length);
});

test("a bad row is named by its place in the whole input, and nothing changes", async () => {
  const model = await fitted();
  const before = model.saveBytes();
  const [texts, labels, last] = [Array(MANY).fill("a"), Array(MANY).fill("x"), MANY - 1];
  for (const call of [TextClassifier.fit, model.learn.bind(model), model.evaluate.bind(model)]) {
    await assertBadRow(call(texts.with(last, null), labels), "texts", last, "is null");
    await assertBadRow(call(texts, labels.with(last, "")), "labels", last, "is empty");
    await assert.rejects(call(TEXTS, ["x"]), /labels has 1 rows, and texts has 4/);
  }
  await assertBadRow(model.predict(texts.with(last, "\ud800")), "texts", last, "has a lone");
  for (const bad of [["c", ""], ["c", null], "c"]) {
    await assertBadRow(TextClassifier.fit(["a", "b", "c"], [["a", "b"], bad, []]), "labels", 1);
  }
  assert.deepEqual(model.saveBytes(), before);
});

test("hashTexts gives bags of rows, with more for pieces of words", () => {
  const { ids, offsets } = sw.hashTexts(["lost card", "", "LOST card"], 1000);
  const [rows, [, end]] = [ids.toList(), offsets.toList()];
  assert.deepEqual(offsets.toList(), [0, end, end]);
  assert.deepEqual(rows.slice(0, end), rows.slice(end));
  assert.ok(end > 0 && rows.every((row) => row < 1000));
  assert.ok(sw.hashTexts("lost card", 1000, { charGrams: true }).ids.size > end);
});
