import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import axe from "axe-core";

import { Phone } from "./phone.js";
import { JARGON } from "./tab.js";

const SCREENSHOTS = join(import.meta.dirname, "../../../build/mobile-screenshots");
const [LONG_WORD, LONG_LABEL] = ["W".repeat(90), "W".repeat(60)];

/** What is too small for a thumb, or sticks out of the screen or of its own box. */
function misfits() {
  const all = (selector) =>
    [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const small = all("button, a, label").filter((e) => Math.min(e.offsetWidth, e.offsetHeight) < 44);
  const wide = all("html, dialog, .body, .scrolling, footer, li, button").filter(
    (e) => e.scrollWidth > Math.min(320, e.clientWidth),
  );
  return [...small, ...wide].map((e) => e.outerHTML.slice(0, 80));
}

test("the app", async (t) => {
  const phone = await Phone.on(t);
  let tab = await phone.open();
  await tab.page.waitForFunction(() => navigator.serviceWorker.controller);

  await t.test("can be installed", async () => {
    const session = await phone.browser.newCDPSession(tab.page);
    assert.deepEqual(await session.send("Page.getInstallabilityErrors"), {
      installabilityErrors: [],
    });
  });

  await t.test("asks for nothing but its own files", async () => {
    await tab.add("A secret");
    await tab.file("A secret", "Private");
    await tab.show("Private · 1");
    const files = /^GET \/((scripts\/)?[\w-]+\.(html|css|js|wasm|png|webmanifest))?$/;
    const { requests } = phone.site;
    assert.ok(requests.some((request) => request.endsWith(".wasm")));
    assert.deepEqual(
      requests.filter((request) => !files.test(request)),
      [],
    );
    assert.doesNotMatch(tab.page.url(), /Private/);
  });

  await t.test("starts and learns with its server gone", async () => {
    await phone.site.close();
    await phone.restart();
    tab = await phone.open();
    await tab.says("28 notes");
    await tab.file("Water the ferns", "Garden");
    assert.equal(await tab.suggestion("needs water"), "Garden");
    await tab.switchTo("Photo");
    await tab.tap("Start");
    await tab.page.waitForFunction(() => document.querySelector("#steps").textContent >= 20);
    await tab.tap("Stop");
  });

  const { page } = tab;
  await page.evaluate(axe.source);
  const views = {
    photo: () => page.getByRole("button", { name: "Go on" }).waitFor(),
    notes: () => tab.switchTo("Notes"),
    async long() {
      await tab.add(LONG_WORD);
      await tab.file(LONG_WORD, LONG_LABEL);
      await tab.add(`${LONG_WORD}s`);
      await tab.add("To be redone");
      await tab.undo("Added");
      assert.equal(await tab.suggestion(LONG_WORD), LONG_LABEL);
    },
    filing: () => tab.tap("Other", tab.card(LONG_WORD)),
    editing: () => tab.tap("Cancel").then(() => tab.tap("Edit", tab.card(LONG_WORD))),
    label: () => tab.tap("Cancel").then(() => tab.show(`${LONG_LABEL} · 1`)),
    renaming: () => tab.tap("Rename label"),
    search: () => tab.tap("Cancel").then(() => tab.tap("Search")),
    managing: () => tab.tap("Manage"),
    erasing: () => tab.tap("Erase everything"),
    async importing() {
      await tab.tap("Cancel");
      await tab.preview(`${LONG_WORD}.csv`, `text,label\nA secret,${LONG_LABEL}\n${LONG_WORD},\n`);
      await page.getByRole("table").waitFor();
    },
  };
  for (const [name, open] of Object.entries(views)) {
    await t.test(`${name}: plainly worded, labelled, legible and fit for a thumb`, async () => {
      await open();
      assert.doesNotMatch(await page.locator("body").ariaSnapshot(), JARGON);
      assert.deepEqual(await page.evaluate(misfits), []);
      await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
      for (const [colorScheme, rules] of [
        ["dark", { runOnly: "color-contrast" }],
        ["light", {}],
      ]) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(
          (rules) => window.axe.run({ ...rules, resultTypes: ["violations"] }),
          rules,
        );
        assert.deepEqual(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          [],
        );
      }
    });
  }
});
