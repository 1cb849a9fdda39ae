// The files in term-table/ are frozen: a backup of the format "pocket-notes-1" with a checksum, and
// what the app that wrote it suggested. A language model wrote and labelled its notes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { source } from "./source.js";

const { SAMPLES } = await source("notes/book/samples");
const { fromBytes, toBytes } = await source("notes/model/backup");
const { Sorter } = await source("notes/model/sorter");

const frozen = (name) => readFileSync(join(import.meta.dirname, "term-table", name));
const OLD_BACKUP = frozen("notes.backup");
const FILED = SAMPLES.filter(({ label }) => label);

async function suggested(sorter, text) {
  return (await sorter.suggest([{ text }])).get(text)?.label;
}

/** The file with other metadata, and no checksum to give it away. */
function withMetadata(bytes, key, value) {
  const archive = sw.Archive.loadBytes(bytes);
  archive.setMetadata(key, value);
  archive.setMetadata("checksum", "");
  return archive.saveBytes();
}

test("a term table suggests what it did, and is saved again unchanged", async () => {
  const { notes, sorter } = await fromBytes(OLD_BACKUP);
  const suggestions = await sorter.suggest(notes.filter(({ label }) => !label));
  assert.deepEqual(Object.fromEntries(suggestions), JSON.parse(frozen("suggestions.json")));
  assert.equal((await sorter.suggest([])).size, 0);
  assert.ok(OLD_BACKUP.equals(await toBytes(notes, sorter)));
  sorter.rename(new Map([["Garden", "Plants"]]));
  assert.equal(await suggested(sorter, "basil"), "Plants");
});

test("a file whose parts do not fit is refused, and a classifier needs its checksum", async () => {
  await fromBytes(withMetadata(OLD_BACKUP, "checksum", ""));
  for (const bytes of [
    withMetadata(OLD_BACKUP, "labels", '["Only one"]'),
    withMetadata(OLD_BACKUP, "notes", '[{"text":1}]'),
    withMetadata(await toBytes(FILED, await Sorter.fit(FILED)), "checksum", ""),
  ]) {
    await assert.rejects(fromBytes(bytes), /The file is damaged/);
  }
});

test("notes with one label or none have a backup, and no suggestions", async () => {
  for (const notes of [[], FILED.slice(0, 2)]) {
    const restored = await fromBytes(await toBytes(notes, await Sorter.fit(notes)));
    assert.deepEqual(restored.notes, notes);
    assert.equal(await suggested(restored.sorter, "milk"), undefined);
  }
});

test("a note filed against its suggestion is followed, and the others stay", async () => {
  for (const { text } of SAMPLES.filter(({ label }) => !label)) {
    const sorter = await Sorter.fit(FILED);
    const note = { text, label: (await suggested(sorter, text)) === "Work" ? "Travel" : "Work" };
    await sorter.learn([note]);
    for (const { text, label } of [note, ...FILED]) {
      assert.equal(await suggested(sorter, text), label, text);
    }
  }
});

test("a note of unknown words gets no suggestion, however uneven the labels", async () => {
  const uneven = FILED.filter(({ label }, place) => label === "Shopping" || place % 4 === 0);
  assert.equal(await suggested(await Sorter.fit(uneven), "Xylophone quiz"), undefined);
});
