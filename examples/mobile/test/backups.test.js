import assert from "node:assert/strict";
import { test } from "node:test";

import * as sw from "strewn";

import { storedModel } from "./database.js";
import { Phone } from "./phone.js";

function withOneByteChanged(bytes, place) {
  const changed = Buffer.from(bytes);
  changed[place] ^= 1;
  return changed;
}

test("backups", async (t) => {
  const phone = await Phone.on(t);
  const tab = await phone.open();
  await tab.add("Weed the ferns");
  await tab.file("Weed the ferns", "Garden");
  await tab.caughtUp();
  await tab.file("oat milk", "Garden");
  const { name, bytes: backup } = await tab.download("Save backup");
  const screen = async () => [await tab.filters(), await tab.texts(), await tab.suggestions()];
  const before = await screen();

  await t.test("one is named as a backup, and opens in Strewn", async () => {
    assert.match(name, /^pocket-notes-\d{4}-\d\d-\d\d\.backup$/);
    const names = JSON.parse(sw.Archive.loadBytes(backup).metadata().labels);
    assert.equal(names[await sw.TextClassifier.loadBytes(backup).predict("passport")], "Travel");
  });

  await t.test("an erase asks first, and leaves nothing, not even the samples", async () => {
    await tab.manage("Erase everything");
    await tab.tap("Cancel");
    assert.deepEqual(await screen(), before);
    await tab.erase();
    assert.ok(await tab.page.locator("#undo").isHidden());
    await tab.reload();
    await tab.caughtUp();
    assert.deepEqual(await tab.filters(), ["To sort · 0"]);
    assert.equal(await storedModel(tab), undefined);
  });

  // Learning again would take the note that was filed last with the rest, and so give other bytes.
  await t.test("restoring gives the same notes and model, to the byte", async () => {
    await tab.restore(backup);
    await tab.says("Restored 28 notes");
    assert.deepEqual(await screen(), before);
    assert.deepEqual(await tab.backup(), backup);
    await tab.reload();
    assert.deepEqual(await tab.backup(), backup);
  });

  await t.test("over the user's own notes it asks, and can be undone", async () => {
    await tab.add("Newer");
    await tab.restore(backup);
    await tab.tap("Replace all my notes");
    await tab.says("Restored");
    assert.deepEqual(await screen(), before);
    await tab.undo("Restored");
    assert.equal((await tab.texts())[0], "Newer");

    await tab.manage("Remove samples");
    await tab.says("Removed");
    await tab.restore(backup);
    await tab.tap("Add the missing notes to mine");
    await tab.says("Imported 27 new notes");
    assert.deepEqual(await tab.texts(), [...before[1], "Newer"]);
  });

  await t.test("a damaged or foreign file gets a plain message, and changes nothing", async () => {
    const kept = await tab.backup();
    await tab.tap("Manage");
    for (const contents of [
      "",
      "text,label\nMilk,Food\n",
      backup.subarray(0, -9),
      withOneByteChanged(backup, backup.indexOf("Weed the")),
      withOneByteChanged(backup, backup.length - 1),
      new sw.Archive({ table: [1, 2] }).saveBytes(),
    ]) {
      await tab.pick("Restore backup", "notes.backup", contents);
      await tab.warns(
        "Nothing was changed. The file is damaged, or is not a backup from this app.",
      );
    }
    await tab.tap("Close");
    assert.deepEqual(await tab.backup(), kept);
  });
});
