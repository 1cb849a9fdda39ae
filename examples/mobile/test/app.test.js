import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import axe from "axe-core";

import { Phone } from "./phone.js";

const SCREENSHOTS = join(import.meta.dirname, "../../../build/mobile-screenshots");

/** What is too small for a thumb, or sticks out of the screen. */
function misfits() {
  const controls = [...document.querySelectorAll("button, a, label")].filter((e) =>
    e.checkVisibility(),
  );
  const small = controls.filter((e) => Math.min(e.offsetWidth, e.offsetHeight) < 44);
  const wide = [...document.querySelectorAll("html, dialog, .scrolling")].filter(
    (e) => e.scrollWidth > 360,
  );
  return [...small, ...wide].map((e) => e.outerHTML.slice(0, 80));
}

test("the app", async (t) => {
  const phone = await Phone.on(t);
  await phone.page.waitForFunction(() => navigator.serviceWorker.controller);

  await t.test("can be installed", async () => {
    const session = await phone.browser.newCDPSession(phone.page);
    assert.deepEqual(await session.send("Page.getInstallabilityErrors"), {
      installabilityErrors: [],
    });
  });

  await t.test("asks for nothing but its own files", async () => {
    await phone.add("A secret");
    await phone.file("A secret", "Private");
    const files = /^GET \/((scripts\/)?[\w-]+\.(html|css|js|wasm|png|webmanifest))?$/;
    assert.ok(phone.requests.includes("GET /strewn.wasm"));
    assert.deepEqual(
      phone.requests.filter((request) => !files.test(request)),
      [],
    );
  });

  await t.test("starts and learns with its server gone", async () => {
    await new Promise((resolve) => phone.server.close(resolve));
    await phone.restart();
    await phone.says("28 notes");
    await phone.file("Water the ferns", "Garden");
    await phone.page.getByRole("link", { name: "Photo" }).tap();
    await phone.tap("Start");
    await phone.page.waitForFunction(() => document.querySelector("#steps").textContent >= 40);
    await phone.tap("Stop");
  });

  const { page } = phone;
  await page.evaluate(axe.source);
  const views = {
    photo: () => page.getByRole("button", { name: "Go on" }).waitFor(),
    notes: () => page.getByRole("link", { name: "Notes" }).tap(),
    filing: () => phone.tap("Other", phone.card("oat milk")),
    managing: () => phone.tap("Close").then(() => phone.tap("Manage")),
    long: () =>
      phone.tap("Close").then(async () => {
        await phone.add("W".repeat(200));
        await phone.file("W".repeat(200), "W".repeat(40));
        await phone.add("W".repeat(201));
      }),
  };
  for (const [name, open] of Object.entries(views)) {
    await open();
    for (const colorScheme of ["light", "dark"]) {
      await t.test(`${name}, ${colorScheme}: labelled, legible and fit for a thumb`, async () => {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
        const { violations } = await page.evaluate("axe.run()");
        assert.deepEqual(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          [],
        );
        assert.deepEqual(await page.evaluate(misfits), []);
      });
    }
  }
});
