import assert from "node:assert/strict";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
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

test("a save follows a link, and keeps a private file private", async () => {
  const [link, real] = [join(folder, "latest"), join(folder, "private")];
  symlinkSync("private", link);
  await sw.save(link, { epoch: 1 });
  chmodSync(real, 0o640);
  await sw.save(link, { epoch: 2 });
  assert.deepEqual([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777], [true, 0o640]);
  assert.equal((await sw.load(real)).epoch.item(), 2);
});

test("a tensor or an archive in place of named tensors is refused, and empties no file", async () => {
  const path = join(folder, "named");
  await sw.save(path, { W });
  for (const given of [sw.tensor(W), new sw.Archive({ W })]) {
    await assert.rejects(sw.save(path, given), { code: "argument", message: /a plain object/ });
  }
  assert.deepEqual((await sw.load(path)).W.toList(), W);
});

/** A safetensors file with the tensor "good", and "odd", which is of a type that Strewn lacks. */
function partlyReadable(name) {
  const header = JSON.stringify({
    good: { dtype: "U8", shape: [1], data_offsets: [0, 1] },
    odd: { dtype: "F8_E4M3", shape: [1], data_offsets: [1, 2] },
  });
  const parts = [BigUint64Array.of(BigInt(header.length)).buffer, header, [7, 8]];
  const path = join(folder, name);
  writeFileSync(path, Buffer.concat(parts.map((part) => Buffer.from(part))));
  return path;
}

test("load tells of an unreadable member, and an archive keeps it", async (t) => {
  const path = partlyReadable("kept");
  const warn = t.mock.method(console, "warn", () => {});
  const tensors = await sw.load(path);
  assert.match(warn.mock.calls[0].arguments[0], /"odd" was left out/);
  assertRefused(() => tensors.odd, "format", /F8_E4M3/);
  const archive = await sw.Archive.load(path);
  archive.setTensor("good", 9);
  await archive.save(path);
  const again = await sw.Archive.load(path);
  assert.deepEqual([again.tensor("good").item(), Object.keys(again.unreadable())], [9, ["odd"]]);
  assert.throws(() => again.saveBytes("npz"), { name: "StrewnError", message: /odd/ });
});

test("a save that would drop an unreadable member is refused, until the file is removed", async () => {
  const [path, link] = [partlyReadable("guarded"), join(folder, "guarded-link")];
  symlinkSync(path, link);
  const before = readFileSync(path);
  const tensors = (await sw.Archive.load(path)).tensors();
  await assert.rejects(sw.save(link, tensors), { name: "StrewnError", message: /odd/ });
  assert.deepEqual(readFileSync(path), before);
  rmSync(path);
  await sw.save(path, tensors);
  assert.deepEqual(Object.keys(await sw.load(path)), ["good"]);
});

test("a failed save leaves no file behind", async () => {
  const parent = join(folder, "parent");
  mkdirSync(join(parent, "folder"), { recursive: true });
  await assert.rejects(sw.save(join(parent, "folder"), { W }), { code: "io" });
  assert.deepEqual(readdirSync(parent), ["folder"]);
});
