import assert from "node:assert/strict";
import { test } from "node:test";

import { storedModel } from "./database.js";
import { Phone } from "./phone.js";

/** In a page: the model never hears a call, as if it took for ever to learn. */
function stallLearning() {
  Worker.prototype.postMessage = () => {};
}

/** In a page: keeps the notes' store busy, as a slow disk would, until `isBusy` is cleared. */
function blockWrites() {
  window.isBusy = true;
  return new Promise((blocked) => {
    indexedDB.open("strewn-pocket").onsuccess = ({ target }) => {
      const notes = target.result.transaction("notes", "readwrite").objectStore("notes");
      const again = () => window.isBusy && blocked(void (notes.count().onsuccess = again));
      notes.count().onsuccess = again;
    };
  });
}

test("storing notes", async (t) => {
  const phone = await Phone.on(t);
  let tab = await phone.open();

  await t.test("a change is kept with no learning, and the model catches up later", async () => {
    await tab.caughtUp();
    await tab.page.evaluate(stallLearning);
    await tab.show("Travel · 4");
    await tab.file("Renew my passport", "Papers");
    await tab.add("My passport needs renewing");
    await tab.page.close();
    tab = await phone.open();
    assert.ok((await tab.filters()).includes("Papers · 1"));
    assert.equal(await tab.suggestion("needs renewing"), "Papers");
  });

  await t.test("a deleted note leaves no word in the stored model", async () => {
    assert.ok((await storedModel(tab)).includes("<passport>"));
    await tab.show("Papers · 1");
    await tab.tap("Edit");
    await tab.tap("Delete");
    await tab.says("Deleted");
    await tab.caughtUp();
    assert.ok(!(await storedModel(tab)).includes("passport"));
  });

  await t.test("an unwritten change is not called done, and outlasts its page", async () => {
    const other = await phone.open();
    await other.caughtUp();
    await other.page.evaluate(blockWrites);
    await tab.tap("Undo");
    await tab.type("In a hurry");
    assert.match(await tab.page.getByRole("status").textContent(), /^Deleted/);
    await tab.page.close();
    tab = other;
    await tab.page.evaluate(() => (window.isBusy = false));
    await tab.card("In a hurry").waitFor();
    assert.ok((await tab.filters()).includes("Papers · 1"));
  });

  await t.test("two tabs show the same notes, whichever is used", async () => {
    const second = await phone.open();
    await second.add("From the second");
    await tab.card("From the second").waitFor();
    await tab.add("From the first");
    await second.card("From the first").waitFor();
    assert.deepEqual(await second.texts(), await tab.texts());
    // An undo there could take back what was done here.
    assert.ok(await second.page.locator("#undo").isHidden());

    await tab.tap("Edit", tab.card("From the first"));
    await second.erase();
    await tab.page.getByText("No notes yet").waitFor();
    await tab.tap("Save");
    await tab.warns("changed or deleted meanwhile");
    await tab.tap("Cancel");
    await tab.add("After the erase");
    await second.page.close();
    await tab.reload();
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
    await tab.page.addInitScript(() => {
      window.Worker = class extends Worker {
        constructor(script, options) {
          super(script.replace("model", "missing"), options);
        }
      };
    });
    await tab.reload();
    await tab.warns("Your notes are safe, but there are no suggestions");
    await tab.add("Still works");
    assert.match(await tab.csv(), /^\ufefftext,label\nStill works,\n/);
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

  await t.test("a full device is named, and nothing is shown as done", async () => {
    // The browser remembers how much room it found, until it starts again.
    await phone.restart();
    const session = await phone.browser.newCDPSession(phone.browser.pages()[0]);
    const origin = new URL(phone.site.url).origin;
    await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
    tab = await phone.open();
    const before = await tab.texts();
    await tab.type("No room for this");
    await tab.warns("Not saved: this device has no room left");
    assert.deepEqual(await tab.texts(), before);
    assert.ok((await tab.backup()).includes("Still works"));

    await session.send("Storage.overrideQuotaForOrigin", { origin });
    await tab.tap("Add");
    await tab.card("No room for this").waitFor();
  });
});
