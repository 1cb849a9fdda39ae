// The files in released/ are frozen: version 0.1 wrote them, from notes that a language model wrote
// and labelled. It stored the same bytes that it exported as notes.safetensors.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as sw from "strewn";

import { releasedStore, storedModel } from "./database.js";
import { loseModelScript, stallWorkers } from "./faults.js";
import { Phone } from "./phone.js";
import { builtFile } from "./site.js";

const released = (name) => readFileSync(join(import.meta.dirname, "released", name));
const FILE = released("notes.safetensors");
// What that version showed for the first three notes to sort.
const SUGGESTIONS = ["Garden? 81%", "Work? 72%", "Travel? 39%"];

/** Its real service worker, and a stand-in for each file that it caches. */
function releasedSite(path) {
  return path === "/service-worker.js" ? released("service-worker.js") : "<h1>Version 0.1</h1>";
}

function contents(bytes) {
  const archive = sw.Archive.loadBytes(bytes);
  const { notes, labels } = archive.metadata();
  const tensors = archive.names().map((name) => [name, archive.tensor(name).toArray()]);
  return { notes: JSON.parse(notes), labels, tensors };
}

/** From the notice, which must give the cause. */
async function savedOldFile(tab, cause) {
  const notice = await tab.page.locator("#old-file:visible").innerText();
  assert.match(notice, new RegExp(`^Your earlier notes could not be opened.*${cause}`));
  const [file] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.tap("Save the earlier notes"),
  ]);
  return readFileSync(await file.path());
}

test("what version 0.1 left", async (t) => {
  const phone = await Phone.on(t, releasedSite);
  let tab = await phone.visit();
  const cacheNames = () => tab.page.evaluate(() => caches.keys());

  await t.test(
    "an installed copy updates once it is closed, with its notes and model",
    async () => {
      await releasedStore(tab, FILE);
      await tab.page.evaluate(() =>
        navigator.serviceWorker.register("service-worker.js").then(Boolean),
      );
      await tab.page.waitForFunction(() => navigator.serviceWorker.controller);
      const [oldCache] = await cacheNames();

      phone.site.fileAt = builtFile;
      await tab.page.evaluate(async () => {
        window.registration = await navigator.serviceWorker.ready;
        await window.registration.update();
      });
      await tab.page.waitForFunction(() => window.registration.waiting);
      await tab.page.reload();
      assert.equal(await tab.page.getByRole("heading").textContent(), "Version 0.1");

      const updated = phone.browser.serviceWorkers().at(-1);
      await tab.page.close();
      await updated.evaluate(async () => {
        while (self.serviceWorker.state !== "activated")
          await new Promise((go) => setTimeout(go, 20));
      });
      tab = await phone.open();
      await tab.says("35 notes");
      assert.deepEqual((await tab.suggestions()).slice(0, 3), SUGGESTIONS);
      assert.deepEqual(contents(await tab.backup()), contents(FILE));
      assert.equal(await releasedStore(tab), undefined);
      assert.deepEqual(
        (await cacheNames()).map((name) => name === oldCache),
        [false],
      );
    },
  );

  await t.test("its exported model restores whole, from the old button too", async () => {
    await tab.erase();
    await tab.preview("notes.safetensors", FILE);
    await tab.says("Restored 35 notes");
    assert.deepEqual(contents(await tab.backup()), contents(FILE));
  });

  await t.test("its model gives way to a classifier when a note is filed", async () => {
    await tab.file("Move the team meeting", "Work");
    assert.equal(await tab.suggestion("Basil needs sun"), "Garden");
    assert.equal(sw.TextClassifier.loadBytes(await storedModel(tab)).labels.length, 8);
  });

  await t.test("its CSV gives every note, and every label that can be seen", async () => {
    await tab.erase();
    await tab.import("notes.csv", released("notes.csv"));
    assert.equal(await tab.csv(), String(released("notes.csv")).replace("\u3164", ""));
  });

  await t.test("what it stores later is added whole, by one window at a time", async () => {
    await tab.erase();
    await releasedStore(tab, FILE);
    const slow = await phone.visit(stallWorkers);
    await slow.until(() => window.hasStalledCall);
    await tab.add("Newer");
    await tab.historySettled();
    await tab.page.reload();
    await tab.page.evaluate(async () => {
      while (!(await navigator.locks.query()).pending.some(({ name }) => name.endsWith("opening")));
    });
    assert.ok(await tab.field("New note").isDisabled());
    await slow.page.evaluate(() => window.resumeWorkers());
    await tab.says("10 notes");
    assert.ok((await tab.texts()).includes("Newer"));
    await slow.page.close();
  });

  await t.test("a damaged store is kept, and can be saved", async () => {
    const damaged = FILE.subarray(0, -9);
    await releasedStore(tab, damaged);
    await tab.reload();
    assert.deepEqual(await savedOldFile(tab, "The file is damaged"), damaged);
  });

  await t.test(
    "if the model cannot start, the notice lasts, and an erase names the file",
    async () => {
      await releasedStore(tab, FILE);
      await tab.page.addInitScript(loseModelScript);
      await tab.reload();
      await tab.warns("There are no suggestions");
      await tab.add("Meanwhile");
      assert.deepEqual(await savedOldFile(tab, "could not start"), FILE);

      await tab.manage("Erase everything");
      assert.match(await tab.front.innerText(), /also takes your earlier notes/);
      await tab.page.evaluate(() => {
        const { clear } = IDBObjectStore.prototype;
        IDBObjectStore.prototype.clear = () => {
          IDBObjectStore.prototype.clear = clear;
          throw new DOMException("a bad disk", "UnknownError");
        };
      });
      await tab.tap("Erase");
      await tab.warns("does not let the app keep notes");
      assert.deepEqual(await releasedStore(tab), FILE);
      await tab.tap("Erase");
      await tab.says("Erased");
      assert.equal(await releasedStore(tab), undefined);
      await tab.page.locator("#old-file").waitFor({ state: "hidden" });
    },
  );

  await t.test("on a full device the cause is named, and the file can be saved", async () => {
    await releasedStore(tab, FILE);
    // The app's own database goes, as before the upgrade.
    await tab.historySettled();
    await tab.page.goto(`${phone.site.url}style.css`);
    await tab.page.evaluate(
      () =>
        new Promise(
          (resolve) => (indexedDB.deleteDatabase("strewn-pocket").onsuccess = () => resolve()),
        ),
    );
    const freeRoom = await phone.restartFull();
    tab = await phone.open();
    assert.deepEqual(await savedOldFile(tab, "this device has no room left"), FILE);
    await freeRoom();
    await tab.reload();
    await tab.says("35 notes");
  });
});
