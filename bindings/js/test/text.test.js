import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as sw from "strewn";

import { assertClose, assertRefused, scratchFolder } from "./support.js";
import { HELLO, LANGUAGES, MODEL2VEC } from "./text-models.js";

const lists = (tensors) => JSON.parse(JSON.stringify(tensors));

test("a tokenizer gives ids with offsets, or padded", async () => {
  const tokenizer = await sw.Tokenizer.load(MODEL2VEC);
  const texts = ["Café 中", "", "a\0b", "🐟"];
  assert.deepEqual(lists(tokenizer.encode(texts, { specialTokens: false })), {
    ids: [6674, 752, 10119, 1],
    offsets: [0, 2, 2, 3],
  });
  const pairs = ["cafe", "world"];
  const { ids, mask, typeIds } = lists(tokenizer.encodePadded(["hello world", "hello"], { pairs }));
  assert.deepEqual(ids[0], [101, 6598, 1094, 102, 6674, 102]);
  assert.deepEqual(ids[1], [101, 6598, 102, 1094, 102, 0]);
  assert.deepEqual(mask[1], [1, 1, 1, 1, 1, 0]);
  assert.deepEqual(typeIds[1], [0, 0, 0, 1, 1, 0]);
  assert.deepEqual(lists(tokenizer.encode("hello world", { maxLength: 3 })).ids, [101, 6598, 102]);
  assert.deepEqual(lists(tokenizer.encode([])), { ids: [], offsets: [] });
  assert.deepEqual([tokenizer.vocabularySize, tokenizer.vocabulary()[752]], [29528, "中"]);
});

test("what is no text is refused with its position, and so is such a key", () => {
  const tokenizer = sw.Tokenizer.loadBytes(readFileSync(join(MODEL2VEC, "tokenizer.json")));
  const [high, low] = "🐟".split("");
  for (const bad of [[high], [low], [`${high}a`], [high, low], [null], [["tea"]]]) {
    const texts = ["🐟", ...bad];
    const error = { position: 1, message: /\[1\] (has a lone surrogate|is .*, not a string)/ };
    assert.throws(() => tokenizer.encode(texts), { ...error, argument: "texts" });
    assert.throws(() => new sw.KeyMap("string", texts), { ...error, argument: "keys" });
  }
  assertRefused(() => tokenizer.encode("tea", { pair: "cup" }), "argument", /"pair"/);
});

test("an embedder comes from a path, a file URL or its files", async () => {
  const files = readdirSync(MODEL2VEC).map((name) => [name, readFileSync(join(MODEL2VEC, name))]);
  for (const embedder of [
    await sw.Embedder.load(MODEL2VEC),
    await sw.Embedder.load(pathToFileURL(MODEL2VEC)),
    sw.Embedder.loadFiles(Object.fromEntries(files)),
  ]) {
    assertClose(embedder.embed("hello world").toList(), HELLO);
    assertClose((await embedder.embedAsync(["hello world"])).toList(), HELLO);
    assert.deepEqual([embedder.embed([]).shape, embedder.width], [[0, 2], 2]);
  }
  await assert.rejects(sw.Embedder.load("absent"), { code: "io", message: /absent/ });
});

test("an embedder is fine-tuned, quantised and saved", async () => {
  const [original, folder] = [await sw.Embedder.load(MODEL2VEC), scratchFolder()];
  const tuned = original.trainable();
  const optimizer = new sw.Optimizer("adagrad", [tuned.table()], { learningRate: 2 });
  for (let step = 0; step < 100; step++) {
    sw.squaredLoss(tuned.embed("hello world"), [[1, 0]]).backward();
    optimizer.step();
  }
  const small = tuned.quantize();
  assert.equal(small.table().quantizedBits, 8);
  assertClose(small.embed("hello world").toList(), [[1, 0]], 0.05);
  assertClose(original.embed("hello world").toList(), HELLO);
  await small.save(folder);
  for (const saved of [await sw.Embedder.load(folder), sw.Embedder.loadFiles(small.saveFiles())]) {
    assertClose(saved.embed("hello world").toList(), [[1, 0]], 0.05);
  }
});

// The figures are those of fastText's own program.
test("fastText names languages at any index base", async () => {
  const model = await sw.FastText.load(LANGUAGES);
  const given = [["Good morning, how are you?", "こんにちは世界"], { k: 2, threshold: 0.04 }];
  for (const indexBase of [0, 1]) {
    const context = Object.assign(new sw.Context(), { indexBase });
    for (const predict of [() => model.predict(...given), () => model.predictAsync(...given)]) {
      const { labels, probabilities } = await context.use(predict);
      assert.deepEqual(labels, [["__label__en"], ["__label__ja", "__label__zh"]]);
      assertClose(probabilities, [[0.9881], [0.9403, 0.0503]]);
    }
  }
  assert.deepEqual(model.predict([]), { labels: [], probabilities: [] });
  assert.deepEqual([model.width, model.labels.length, model.words()[1]], [16, 176, "de"]);
  const start = (vectors) => vectors.toList()[0].slice(0, 2);
  assertClose(start(model.wordVectors("hello")), [-1.0835, -0.039108]);
  assertClose(start(model.embed("hello world")), [-0.65101, 0.10776]);
  assertClose(start(await model.embedAsync("hello world")), [-0.65101, 0.10776]);
});

test("text models end with their scope, once their asynchronous calls have", async () => {
  const original = await sw.Embedder.load(MODEL2VEC);
  sw.trimMemory();
  const before = sw.memoryCounters().liveTensors;
  let embedder, model;
  const predicted = sw.scope(() => {
    model = sw.FastText.loadBytes(readFileSync(LANGUAGES));
    return model.predictAsync("Guten Morgen, wie geht es dir?");
  });
  const embedded = sw.scope(() => (embedder = original.trainable()).embedAsync("hello world"));
  assertRefused(() => model.predict("tea"), "argument", /was released/);
  assertRefused(() => embedder.embed("tea"), "argument", /was released/);
  assert.deepEqual((await predicted).labels, [["__label__de"]]);
  assertClose((await embedded).toList(), HELLO);
  (await embedded).release();
  assert.ok(sw.memoryCounters().liveTensors <= before);
});
