import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { assertRefused, scratchFolder, W } from "./support.js";

const folder = scratchFolder();

for (const [name, format] of [
  ["é.safetensors", "safetensors"],
  ["a.NPZ", "npz"],
  ["a.npy", "npy"],
]) {
  test(`${name} is saved as ${format}, and loaded by path and from bytes`, async () => {
    const path = join(folder, name);
    await sw.save(path, { arr_0: W });
    for (const mapped of [false, true]) {
      const { arr_0: loaded } = await sw.load(path, { mapped });
      assert.deepEqual([loaded.toList(), loaded.isReadOnly], [W, mapped && sw.engine === "native"]);
    }
    assert.equal(sw.Archive.loadBytes(readFileSync(path)).sourceFormat, format);
  });
}

test("an archive keeps its metadata and a key map", () => {
  const saved = new sw.Archive({ b: 1, a: 2 }, { note: "樹" });
  assert.deepEqual(saved.names(), ["a", "b"]);
  new sw.KeyMap("string", ["oak"]).save(saved, "words.");
  const archive = sw.Archive.loadBytes(saved.saveBytes().buffer);
  assert.deepEqual([archive.metadata(), archive.unreadable()], [{ note: "樹" }, {}]);
  assert.deepEqual(sw.KeyMap.load(archive, "words.").keys(), ["oak"]);
  assertRefused(() => archive.tensor("c"), "not_found", /c/);
  assertRefused(() => archive.tensor("a\0b"), "argument", /zero character/);
});

test("a graph is saved and loaded by path", async () => {
  const path = join(folder, "model.onnx");
  const graph = sw.capture(({ ids }) => ({ rows: sw.take(sw.range(0, 999), ids) }), { ids: [0n] });
  await graph.save(path, { mostInlineBytes: 0 });
  const loaded = await sw.Graph.load(path, { mapped: true });
  assert.deepEqual(loaded.run({ ids: [998] }).rows.toList(), [998]);
});

test("missing and damaged files are errors", async () => {
  const path = join(folder, "damaged");
  for (const load of [sw.load, sw.Graph.load]) {
    await assert.rejects(load(join(folder, "absent")), { code: "io", message: /absent/ });
    for (const bytes of [[], new sw.Archive({ W }).saveBytes().subarray(0, -1)]) {
      writeFileSync(path, Uint8Array.from(bytes));
      await assert.rejects(load(path), { code: "format" });
    }
  }
});

test("a failed save leaves no file behind", async () => {
  const parent = join(folder, "parent");
  mkdirSync(join(parent, "folder"), { recursive: true });
  await assert.rejects(sw.save(join(parent, "folder"), { W }), { code: "io" });
  assert.deepEqual(readdirSync(parent), ["folder"]);
});
