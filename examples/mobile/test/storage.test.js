import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { storedModel } from "./database.js";
import { blockWrites, loseModelScript, stallWorkers } from "./faults.js";
import { Phone } from "./phone.js";
import { source } from "./source.js";

const { fromBytes, toBytes } = await source("notes/model/backup");
const { Sorter } = await source("notes/model/sorter");

/** In a page: the app reads its notes again when it gets the focus. */
function reread() {
  dispatchEvent(new Event("focus"));
}

test("storing notes", async (t) => {
  const phone = await Phone.on(t);
  let tab = await phone.open();

  await t.test("a change is kept with no learning, and the model catches up later", async () => {
    await tab.caughtUp();
    await tab.page.evaluate(stallWorkers);
    await tab.show("Travel · 4");
    await tab.file("Renew my passport", "Papers");
    await tab.add("My passport needs renewing");
    await tab.page.close();
    tab = await phone.open();
    assert.ok((await tab.filters()).includes("Papers · 1"));
    assert.equal(await tab.suggestion("needs renewing"), "Papers");
  });

  await t.test("a deleted note leaves no word in the stored model", async () => {
    assert.ok((await storedModel(tab)).includes("passport"));
    await tab.show("Papers · 1");
    await tab.tap("Edit");
    await tab.tap("Delete");
    await tab.says("Deleted");
    await tab.caughtUp();
    const stored = await storedModel(tab);
    assert.ok(!stored.includes("passport"));
    // The classifier has its words as hashes, so compare it with one that never met the note.
    const { notes } = await fromBytes(stored);
    assert.ok(stored.equals(await toBytes(notes, await Sorter.fit(notes))));
  });

  await t.test("an unwritten change is not called done, and outlasts its page", async () => {
    const other = await phone.open();
    await other.caughtUp();
    await other.page.evaluate(blockWrites);
    await tab.type("In a hurry");
    await tab.type("A slip");
    await tab.tap(/^Undo/);
    assert.match(await tab.page.getByRole("status").textContent(), /^Deleted/);
    await tab.page.close();
    tab = other;
    await tab.page.evaluate(() => (window.isBusy = false));
    await tab.card("In a hurry").waitFor();
    assert.ok(!(await tab.texts()).includes("A slip"));
  });

  const second = await phone.open();

  await t.test(
    "a backup has the notes of its tap, and no tab erases or restores first",
    async () => {
      const earlier = await tab.backup();
      await tab.page.evaluate(stallWorkers);
      const saved = tab.page.waitForEvent("download");
      await tab.manage("Save backup");
      await tab.until(() => window.hasStalledCall);
      await second.manage("Erase everything");
      await second.tap("Erase");
      await second.warns("A backup is still being made");
      await second.tap("Cancel");
      await second.restore(earlier);
      await second.tap("Replace all my notes");
      await second.warns("A backup is still being made");
      await second.tap("Cancel");
      await second.add("After the tap");
      await tab.page.evaluate(() => window.resumeWorkers());
      assert.deepEqual(await readFile(await (await saved).path()), earlier);
    },
  );

  await t.test("a call to a worker that dies is refused, and the next starts another", async () => {
    await tab.caughtUp();
    await tab.page.evaluate(stallWorkers);
    await tab.manage("Save backup");
    await tab.page.workers()[0].evaluate(() => void setTimeout(close));
    await tab.warns("A part of the app has stopped");
    await tab.page.evaluate(() => window.resumeWorkers());
    assert.ok((await tab.backup()).includes("After the tap"));
  });

  await t.test("an open preview asks before it overrides what another tab has filed", async () => {
    await tab.preview("notes.csv", "text,label\nIn a hurry,From the file\n");
    await tab.page.getByText("1 label will change").waitFor();
    await second.file("In a hurry", "Mine");
    await tab.field("Use the file’s label for 1 note").waitFor();
    await tab.tap("Import");
    await tab.says("Imported");
    assert.ok((await tab.filters()).includes("Mine · 1"));
  });

  await t.test("two tabs show the same notes, whichever is used", async () => {
    await second.add("From the second");
    await tab.card("From the second").waitFor();
    await tab.add("From the first");
    await second.card("From the first").waitFor();
    assert.deepEqual(await second.texts(), await tab.texts());
    // An undo there could take back what was done here.
    assert.ok(await second.page.locator("#undo").isHidden());

    await tab.tap("Edit", tab.card("From the first"));
  });

  await t.test("an erase that waits its turn outlasts its page", async () => {
    await second.caughtUp();
    await tab.page.evaluate(blockWrites);
    await second.type("Ahead of the erase");
    await second.manage("Erase everything");
    await second.tap("Erase");
    // The erase has had its answer about backups once this query has.
    await second.page.evaluate(() => navigator.locks.query());
    await second.page.close();
    await tab.page.evaluate(() => (window.isBusy = false));
    await tab.page.getByText("No notes yet").waitFor();
    await tab.tap("Save");
    await tab.warns("changed or deleted meanwhile");
    await tab.tap("Cancel");
    await tab.add("After the erase");
    assert.deepEqual(await tab.texts(), ["After the erase"]);
  });

  await t.test("a tab that has missed a change does not write over it", async () => {
    const behind = await phone.open(() => {
      Object.defineProperty(BroadcastChannel.prototype, "onmessage", { set() {} });
      window.addEventListener("focus", (event) => event.stopImmediatePropagation());
    });
    await tab.add("Unseen");
    await behind.add("From behind");
    await behind.page.close();
    await tab.reload();
    assert.deepEqual((await tab.texts()).sort(), ["After the erase", "From behind", "Unseen"]);
  });

  await t.test("a damaged model costs no note, and is learnt again", async () => {
    await tab.manage("Add samples");
    await tab.says("Added");
    await tab.caughtUp();
    await storedModel(tab, [1, 2, 3]);
    await tab.reload();
    await tab.says("30 notes");
    assert.equal(await tab.suggestion("oat milk"), "Shopping");
  });

  await t.test("if the model cannot start, notes are still kept and exported", async () => {
    await tab.page.addInitScript(loseModelScript);
    await tab.reload();
    await tab.warns("There are no suggestions for now");
    await tab.add("Still works");
    assert.match(await tab.csv(), /^\ufefftext,label,sample\nStill works,,\n/);
  });

  await t.test("a deleted note takes the stored model with it, even then", async () => {
    assert.ok((await storedModel(tab)).includes("passport"));
    await tab.show("Travel · 4");
    await tab.tap("Edit", tab.card("passport"));
    await tab.tap("Delete");
    await tab.says("Deleted");
    assert.equal(await storedModel(tab), undefined);
  });

  await t.test("a browser that refuses storage is named, and no input is taken", async () => {
    const refused = await phone.visit(() => {
      indexedDB.open = () => {
        throw new DOMException("denied", "SecurityError");
      };
    });
    await refused.warns("The browser does not let the app keep notes");
    assert.ok(await refused.field("New note").isDisabled());
    await refused.page.close();
  });

  await storedModel(tab, "A model that is out of date");
  const freeRoom = await phone.restartFull();
  tab = await phone.open();

  await t.test("a full device is named, and nothing is shown as done", async () => {
    const before = await tab.texts();
    await tab.type("No room for this");
    await tab.warns("Not saved: this device has no room left");
    assert.deepEqual(await tab.texts(), before);
    assert.ok((await tab.backup()).includes("Still works"));
  });

  await t.test("on a full device, a stored model that cannot be replaced is deleted", async () => {
    await tab.caughtUp();
    assert.equal(await storedModel(tab), undefined);
  });

  await t.test("deleting and erasing need no room, and a left change waits for it", async () => {
    await tab.tap("Edit", tab.card("Still works"));
    await tab.tap("Delete");
    await tab.says("Deleted");
    await tab.erase();
    await tab.caughtUp();
    await tab.page.evaluate(blockWrites);
    // The note queues behind a read. Its own write would be refused without waiting for the store.
    await tab.page.evaluate(reread);
    await tab.type("Left behind");
    await tab.reload();
    await tab.says("0 notes");
    assert.ok(await tab.page.getByText("still waiting to be saved").isVisible());

    await freeRoom();
    await tab.page.evaluate(reread);
    await tab.card("Left behind").waitFor();
    assert.ok(await tab.page.getByText("still waiting to be saved").isHidden());
  });
});
