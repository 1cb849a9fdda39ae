import assert from "node:assert/strict";
import { test } from "node:test";

import { storedModel } from "./database.js";
import { Phone } from "./phone.js";

const CLEAN = '\ufefftext,label\n"Milk, 2 €",Food\nCall Zoë,People\nRice,\n';

function lines(count, line) {
  return Array.from({ length: count }, (_, number) => line(number)).join("\n");
}

test("importing notes", async (t) => {
  const phone = await Phone.on(t);
  const tab = await phone.open();
  const previews = (text) => tab.page.locator("#preview:visible").getByText(text).waitFor();
  const choose = (name, index) => tab.field(name).selectOption({ index });
  await tab.erase();

  async function previewsTheCleanNotes() {
    await previews("3 new notes");
    assert.deepEqual(await tab.page.getByRole("cell").allTextContents(), [
      ...["Milk, 2 €", "Food", "Call Zoë", "People", "Rice", ""],
    ]);
  }

  async function givesTheCleanNotes() {
    await previewsTheCleanNotes();
    await tab.tap("Import");
    await tab.says("Imported 3 new notes");
    assert.equal(await tab.csv(), CLEAN);
    await tab.undo("Imported");
  }

  await t.test("a file with no header keeps its first row", async () => {
    await tab.preview("plain.csv", '"Milk, 2 €",Food\nCall Zoë,People\nRice,\n');
    await previewsTheCleanNotes();
    await tab.tap("Cancel");
  });

  await t.test("a header that could be a note is pointed out", async () => {
    await tab.preview("plain.csv", "Call Zoë,Group\nBuy rice,Food\n");
    await previews("“Call Zoë, Group” is read as the header");
    await tab.tap("Cancel");
  });

  await t.test("a title with no header under it is pointed out, and can be skipped", async () => {
    await tab.preview("plain.csv", 'My list\n"Milk, 2 €",Food\nCall Zoë,People\nRice,\n');
    await previews("If the first row is a header or a title");
    await choose("Header row", 1);
    await previewsTheCleanNotes();
    await tab.tap("Cancel");
  });

  await t.test("the user picks the header and columns that have other names", async () => {
    const file =
      "Meine Liste\nWo;Wer;Was\nFood;Anna-Katharina;Milk, 2 €\nPeople;Maximilian;Call Zoë\n;Bo;Rice";
    await tab.preview("liste.csv", file);
    await previews("4 new notes");
    await choose("Header row", 2);
    await choose("Notes column", 2);
    await choose("Labels column", 3);
    await tab.warns("cannot be the same column");
    await choose("Labels column", 1);
    await previews("Left out: 1 row above the header");
    await givesTheCleanNotes();
  });

  for (const [label, name, bytes] of [
    [
      "Windows-1252 (Western)",
      "excel.csv",
      Buffer.from(CLEAN.slice(1).replace("€", "\x80"), "latin1"),
    ],
    ["UTF-16", "excel.txt", Buffer.from(CLEAN.replace(/,(?! )/g, "\t"), "utf16le")],
  ]) {
    await t.test(`the user picks ${label}, which is never guessed`, async () => {
      await tab.preview(name, bytes);
      await tab.warns("not text in this encoding");
      assert.ok(await tab.page.locator("#confirm-import").isDisabled());
      await tab.field("Encoding").selectOption({ label });
      await previewsTheCleanNotes();
      await tab.tap("Cancel");
    });
  }

  await t.test("labels that were changed in the file are offered, and applied", async () => {
    await tab.import("notes.csv", CLEAN);
    await tab.preview("notes.csv", 'text,label\n"Milk, 2 €",\nCall Zoë,Work\nRice,Food\n');
    await previews("2 labels will change");
    await tab.field("Use the file’s label for 1 note").uncheck();
    await previews("1 label will change");
    await tab.field("Use the file’s label for 1 note").check();
    await tab.field("Clear the label of 1 note").check();
    await tab.tap("Import");
    await tab.says("Imported 0 new notes. Changed the label of 3 notes.");
    assert.equal(await tab.csv(), '\ufefftext,label\n"Milk, 2 €",\nCall Zoë,Work\nRice,Food\n');
  });

  await t.test("what the user has picked outlasts a change of encoding", async () => {
    await tab.preview("notes.csv", "text;label;Wo|Was\nTea;Food;Food|Rice\n;;Home|Rice");
    await previews("1 new note");
    await tab.field("Separator").selectOption("|");
    await choose("Header row", 1);
    await choose("Notes column", 1);
    await choose("Labels column", 1);
    await tab.field("Use the file’s label for 1 note").uncheck();
    const picked = () =>
      tab.front
        .locator("input, select:not(#encoding)")
        .evaluateAll((fields) => fields.map((field) => field.checked ?? field.value));
    const before = await picked();
    await tab.field("Encoding").selectOption("windows-1252");
    await previews("1 note that you already have");
    assert.deepEqual(await picked(), before);
    await tab.tap("Cancel");
  });

  await t.test("a file that cannot be read gets its cause in the preview", async () => {
    await tab.preview("quote.csv", 'text,label\n"Milk,Food\n');
    await tab.warns("never closed");
    await tab.tap("Cancel");
  });

  await t.test("5,000 notes under 200 labels import, and a wrong column is refused", async () => {
    await tab.erase();
    await tab.preview(
      "big.csv",
      lines(5000, (n) => `entry ${n} of kind${n % 200}x,Label ${n % 200}`),
    );
    await previews("5,000 new notes");
    await choose("Notes column", 1);
    await choose("Labels column", 1);
    await tab.warns("The labels column has 5,000 different labels");
    await choose("Notes column", 0);
    await choose("Labels column", 2);
    await tab.tap("Import");
    await tab.says("Imported 5,000 new notes");
    assert.equal((await tab.filters()).length, 201);
  });

  await t.test("a search of them draws one page", async () => {
    await tab.tap("Search");
    await tab.field("Search all notes").fill("entry");
    await tab.page.getByText("5,000 notes found").waitFor();
    assert.equal((await tab.texts()).length, 50);
  });

  await t.test("Back from a dialog keeps the list's length and its place", async () => {
    const place = () =>
      tab.page
        .locator("#notes-screen .scrolling")
        .evaluate((list) => [list.scrollTop, list.querySelectorAll("li").length]);
    await tab.tap("Show more");
    await tab.tap("Edit", tab.card("entry 80 of"));
    const [top, count] = await place();
    assert.ok(top > 0 && count === 100);
    await tab.back();
    await tab.page.getByRole("dialog").waitFor({ state: "hidden" });
    assert.deepEqual(await place(), [top, count]);
  });

  await t.test("a search of them finds one", async () => {
    await tab.field("Search all notes").fill("4321");
    assert.deepEqual(await tab.texts(), ["entry 4321 of kind121x"]);
  });

  await t.test("an erase is not undone by the learning that it interrupts", async () => {
    await tab.erase();
    await tab.caughtUp();
    assert.equal(await storedModel(tab), undefined);
  });
});
