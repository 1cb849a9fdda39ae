import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { Phone } from "./phone.js";

const SAMPLE_FILTERS = ["To sort · 11", "Health · 4", "Shopping · 4", "Travel · 4", "Work · 4"];

async function suggestion(phone, text) {
  return (await phone.card(text).locator(".accept").textContent()).replace(/\? \d+%$/, "");
}

test("sorting notes", async (t) => {
  const phone = await Phone.on(t);

  await t.test("the samples come with suggestions", async () => {
    assert.deepEqual(await phone.filters(), SAMPLE_FILTERS);
    assert.equal(await suggestion(phone, "oat milk"), "Shopping");
    assert.equal(await suggestion(phone, "team meeting"), "Work");
    assert.equal(await suggestion(phone, "hotels in Porto"), "Travel");
    assert.equal(await suggestion(phone, "doctor's appointment"), "Health");
  });

  await t.test("one tap accepts a suggestion", async () => {
    await phone.tap(/^Shopping/, phone.card("oat milk"));
    await phone.says("Filed under Shopping");
    assert.ok((await phone.filters()).includes("Shopping · 5"));
  });

  await t.test("one correction teaches a new label, and the others stay", async () => {
    await phone.file("Water the ferns", "Garden");
    assert.equal(await suggestion(phone, "needs water"), "Garden");
    assert.equal(await suggestion(phone, "team meeting"), "Work");
  });

  await t.test("a label keeps its first spelling", async () => {
    await phone.file("Repot the ferns", "GARDEN");
    assert.ok((await phone.filters()).includes("Garden · 2"));
  });

  await t.test("markup stays text", async () => {
    const markup = `<img src=x onerror="throw 1"><b>&amp;`;
    await phone.add(markup);
    await phone.file(markup, "<i>x</i>");
    await phone.tap("<i>x</i> · 1");
    assert.equal(await phone.card(markup).locator("p").textContent(), markup);
    assert.equal(await phone.page.locator("img, b, i").count(), 0);
  });

  await t.test("a deleted note leaves no word in the model", async () => {
    assert.ok((await phone.exported("Export model")).includes("<onerror>"));
    await phone.tap("Change");
    await phone.tap("Delete");
    await phone.says("Deleted");
    assert.ok(!(await phone.exported("Export model")).includes("onerror"));
  });

  await t.test("a note that is too long is refused, and stays in the field", async () => {
    await phone.page.getByLabel("New note").fill("a".repeat(1001));
    await phone.tap("Add");
    await phone.warns("over 1000 characters");
    assert.equal((await phone.page.getByLabel("New note").inputValue()).length, 1001);
  });

  await t.test("a second window waits for the first", async () => {
    const second = await phone.browser.newPage();
    await second.goto(phone.url);
    await second.waitForFunction(async () => (await navigator.locks.query()).pending.length === 1);
    assert.equal(await second.getByRole("listitem").count(), 0);
    await second.close();
  });

  await t.test("the notes and the model outlast the browser", async () => {
    const before = [await phone.cards(), await phone.exported("Export model")];
    await phone.restart();
    assert.deepEqual([await phone.cards(), await phone.exported("Export model")], before);
  });

  await t.test("the exported model opens in Strewn, and imports after an erase", async () => {
    const [filters, model] = [await phone.filters(), await phone.exported("Export model")];
    const archive = sw.Archive.loadBytes(model);
    const row = sw.KeyMap.load(archive, "vocabulary.").find(["<passport>"]);
    const column = sw.argmax(sw.take(archive.tensor("table"), row), 1).item();
    assert.equal(JSON.parse(archive.metadata().labels)[column], "Travel");

    await phone.erase();
    await phone.restart();
    assert.deepEqual(await phone.filters(), ["To sort · 0"]);
    assert.ok(!(await phone.exported("Export model")).includes("passport"));
    await phone.import("notes.safetensors", model);
    await phone.says("Imported 27 notes");
    assert.deepEqual(await phone.filters(), filters);
  });

  await t.test("removing the samples keeps what the user wrote or filed", async () => {
    await phone.add("My own");
    await phone.manage("Remove samples");
    await phone.says("Removed");
    assert.deepEqual(await phone.filters(), ["To sort · 1", "Garden · 2", "Shopping · 1"]);
  });

  await t.test("a damaged store is kept until it is erased", async () => {
    await phone.page.evaluate(async () => {
      const opening = indexedDB.open("keyval-store");
      await new Promise((resolve) => (opening.onsuccess = resolve));
      const writing = opening.result.transaction("keyval", "readwrite");
      writing.objectStore("keyval").put(Uint8Array.of(1, 2, 3), "strewn-pocket-notes");
      await new Promise((resolve) => (writing.oncomplete = resolve));
    });
    await phone.restart();
    await phone.warns("The stored model cannot be read");
    await phone.manage("Learn afresh");
    await phone.warns("could not be opened");
    assert.deepEqual([...(await phone.exported("Export model"))], [1, 2, 3]);
    await phone.erase();
  });
});
