import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { storedModel } from "./database.js";
import { Phone } from "./phone.js";

const SAMPLE_FILTERS = ["To sort · 11", "Health · 4", "Shopping · 4", "Travel · 4", "Work · 4"];

/** Gives a function that taps where `target` is now, stamped that many seconds from now. */
async function fingerOn({ page }, target) {
  const session = await page.context().newCDPSession(page);
  const { x, y, width, height } = await target.boundingBox();
  const start = Date.now() / 1000;
  await page.evaluate(() => document.body.click());
  return (seconds) => {
    const touch = (type, touchPoints) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp: start + seconds });
    const clicked = page.evaluate(() => {
      window.clicked = new Promise((resolve) => addEventListener("click", () => resolve(), true));
    });
    return clicked
      .then(() =>
        Promise.all([
          touch("touchStart", [{ x: x + 0.75 * width, y: y + height / 2 }]),
          touch("touchEnd", []),
        ]),
      )
      .then(() => page.evaluate(() => window.clicked));
  };
}

test("keeping notes", async (t) => {
  const phone = await Phone.on(t);
  const tab = await phone.open();
  const { page } = tab;

  await t.test("the samples are marked, and come with suggestions", async () => {
    assert.deepEqual(await tab.filters(), SAMPLE_FILTERS);
    assert.equal(await page.locator("li .sample:visible").count(), 11);
    assert.equal(await tab.suggestion("oat milk"), "Shopping");
    assert.equal(await tab.suggestion("team meeting"), "Work");
    assert.equal(await tab.suggestion("hotels in Porto"), "Travel");
    assert.equal(await tab.suggestion("doctor's appointment"), "Health");
  });

  await t.test("a double tap files one note, a later tap the next, and both undo", async () => {
    const tapAt = await fingerOn(tab, tab.card("oat milk").locator(".accept"));
    await tapAt(0);
    await tab.says("Filed under “Shopping”");
    await tapAt(0.2);
    await tab.undo("Filed under “Shopping”");
    assert.deepEqual(await tab.filters(), SAMPLE_FILTERS);

    await tab.caughtUp();
    await tab.readMessages();
    await tapAt(1);
    await tab.says("Filed under “Shopping”");
    await tapAt(2);
    await tab.says("Filed under “Work”");
    await tab.undo("Filed under “Work”");
    await tab.undo("Filed under “Shopping”");
    assert.deepEqual(await tab.filters(), SAMPLE_FILTERS);
    assert.ok(await page.locator("#undo").isHidden());
  });

  await t.test("a double tap in a dialog does not reach what is behind it", async () => {
    await tab.tap("Manage");
    const tapAt = await fingerOn(tab, page.getByRole("button", { name: "Close" }));
    await tapAt(0);
    await tapAt(0.2);
    assert.equal(await page.locator("nav [aria-current]").textContent(), "Notes");
  });

  await t.test("one correction teaches a new label, and the others stay", async () => {
    await tab.file("Water the ferns", "Garden");
    assert.equal(await tab.suggestion("needs water"), "Garden");
    assert.equal(await tab.suggestion("team meeting"), "Work");
  });

  await t.test("a label is not made twice, nor of nothing", async () => {
    await tab.typeLabel("Repot the ferns", " \u200b\u3164 ");
    await tab.warns("A label cannot be blank");
    await tab.field("New label").fill(" GARDEN\u200d ");
    await tab.tap("File");
    await tab.says("Filed under “Garden”");
    assert.ok((await tab.filters()).includes("Garden · 2"));
  });

  await t.test(
    "a blank, repeated or long note gets a message, and stays in the field",
    async () => {
      const before = await tab.filters();
      for (const [text, cause] of [
        ["   ", "The note is blank"],
        ["order more  DISH soap", "You already have this note, under “Shopping”"],
        ["a".repeat(1001), "over 1,000 characters"],
      ]) {
        await tab.type(text);
        await tab.warns(cause);
        assert.equal(await tab.field("New note").inputValue(), text.trim());
      }
      assert.deepEqual(await tab.filters(), before);
    },
  );

  await t.test("a typing error can be fixed, and the note keeps its place", async () => {
    await tab.add("Fead the cat");
    await tab.add("Post the letter");
    await tab.tap("Edit", tab.card("Fead"));
    await tab.field("Text of the note").fill("post the letter");
    await tab.tap("Save");
    await tab.warns("You already have this note");
    await tab.field("Text of the note").fill("Feed the cat");
    await tab.tap("Save");
    await tab.says("Saved");
    assert.deepEqual((await tab.texts()).slice(0, 2), ["Post the letter", "Feed the cat"]);
    assert.ok(await tab.card("Feed").locator(".sample").isHidden());
  });

  await t.test("a deleted note comes back in its place", async () => {
    const before = await tab.texts();
    await tab.tap("Edit", tab.card("Feed"));
    await tab.tap("Delete");
    await tab.says("Deleted “Feed the cat”");
    assert.deepEqual(await tab.texts(), before.toSpliced(1, 1));
    await tab.undo("Deleted");
    assert.deepEqual(await tab.texts(), before);
  });

  await t.test(
    "Undo names its change beside another message, and Redo brings it back",
    async () => {
      await tab.add("Gate code");
      await tab.backup();
      await tab.tap("Undo Added “Gate code”.");
      await tab.says("Undone: Added “Gate code”.");
      await tab.tap("Redo Added “Gate code”.");
      await tab.says("Redone");
      assert.equal((await tab.texts())[0], "Gate code");
      await tab.undo("Added");
    },
  );

  await t.test("a note can lose its label again", async () => {
    await tab.file("Feed the cat", "Pets");
    await tab.show("Pets · 1");
    await tab.tap("Change");
    await tab.tap("No label");
    await tab.showing("To sort · 11");
    assert.ok(await tab.card("Feed the cat").isVisible());
  });

  await t.test("a label can be renamed, merged and removed, and each undone", async () => {
    const before = await tab.filters();
    async function rename(name, filter) {
      await tab.tap("Rename label");
      await tab.field("New name").fill(name);
      await tab.tap("Rename");
      await tab.showing(filter);
    }
    async function model() {
      await tab.caughtUp();
      const archive = sw.Archive.loadBytes(await storedModel(tab));
      return [
        archive.metadata().labels,
        archive.names().map((name) => archive.tensor(name).toArray()),
      ];
    }
    await tab.caughtUp();
    await tab.file("team meeting", "Work");
    const [labels, tensors] = await model();
    await tab.show("Garden · 2");
    await rename("Plants", "Plants · 2");
    // Learning again would take that note with the rest, and so give other tensors.
    assert.deepEqual(await model(), [labels.replace("Garden", "Plants"), tensors]);
    await rename("health", "Health · 6");
    assert.equal((await tab.texts()).length, 6);
    await tab.tap("Remove label");
    await tab.showing("To sort · 16");
    for (const step of ["Removed the label", "Merged", "Renamed", "Filed"]) await tab.undo(step);
    assert.deepEqual(await tab.filters(), before);
  });

  await t.test("a search finds notes under every label", async () => {
    await tab.tap("Search");
    await tab.field("Search all notes").fill("BOOK a");
    assert.deepEqual(await tab.texts(), [
      "Book a doctor's appointment",
      "Book a flight to Lisbon for May",
    ]);
    await tab.field("Search all notes").fill("zebra");
    await page.getByText("0 notes found").waitFor();
    await tab.tap("Done");
    await tab.show("To sort · 11");
  });

  await t.test("Back closes a dialog, and then retraces the screens", async () => {
    await tab.show("Work · 4");
    await tab.tap("Manage");
    await tab.tap("Close");
    await tab.switchTo("Photo");
    await tab.switchTo("Notes");
    await tab.show("Travel · 4");
    await tab.manage("Erase everything");
    await tab.back();
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    await tab.showing("Travel");
    await tab.back();
    await tab.showing("To sort");
    await tab.back();
    await page.getByRole("heading", { name: "Redraw a photo" }).waitFor();
    await tab.back();
    await tab.showing("Work");
    await tab.back();
    await tab.showing("To sort");
  });

  await t.test("markup stays text", async () => {
    const markup = `<img src=x onerror="throw 1"><b>&amp;`;
    await tab.add(markup);
    await tab.file(markup, "<i>x</i>");
    await tab.show("<i>x</i> · 1");
    assert.deepEqual(await tab.texts(), [markup]);
    assert.equal(await page.locator("img, b, i").count(), 0);
  });

  await t.test("the samples go together, filed ones too, and a reworded one stays", async () => {
    await tab.show("To sort · 11");
    await tab.tap("Edit", tab.card("oat milk"));
    await tab.field("Text of the note").fill("Buy lemons");
    await tab.tap("Save");
    await tab.says("Saved");
    await tab.tap("Remove samples");
    await tab.says("Removed 26 samples");
    assert.deepEqual(await tab.filters(), ["To sort · 3", "<i>x</i> · 1"]);
    await tab.manage("Add samples");
    await tab.says("Added 27 samples");
  });
});
