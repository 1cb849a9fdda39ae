import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { crc32 } from "node:zlib";

import { Phone } from "./phone.js";

const PHOTO = await readFile("/usr/lib/python3/dist-packages/imageio/resources/images/chelsea.png");

/** The photo with another size in its header. */
function resized(side) {
  const bytes = Buffer.from(PHOTO);
  for (const place of [16, 20]) bytes.writeUInt32BE(side, place);
  bytes.writeUInt32BE(crc32(bytes.subarray(12, 29)), 29);
  return bytes;
}

/** In a page: Chromium hides no page that a test drives, so this stands in for it. */
function setHidden(isHidden) {
  Object.defineProperty(document, "hidden", { value: isHidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}

test("learning a photo", async (t) => {
  const phone = await Phone.on(t);
  const tab = await phone.open();
  const { page } = tab;
  const figure = async (id) => parseFloat(await page.locator(id).textContent());
  const reaches = (steps) =>
    page.waitForFunction((n) => document.querySelector("#steps").textContent >= n, steps);
  const buttonSays = (text) =>
    page.locator("#start-photo").getByText(text).waitFor({ state: "attached" });
  const pixels = () =>
    page
      .locator("canvas")
      .evaluate((c) => c.getContext("2d").getImageData(0, 0, c.width, c.height).data);
  await tab.switchTo("Photo");

  await t.test("a photo that is picked while the page is hidden waits for it", async () => {
    await page.evaluate(setHidden, true);
    await tab.pick("Pick a photo", "cat.png", PHOTO);
    await page.waitForFunction(() => document.querySelector("canvas").height === 213);
    assert.equal(await page.locator("#start-photo").textContent(), "Start");
    await page.evaluate(setHidden, false);
    await reaches(1);
  });

  await t.test("the likeness that it shows is its picture's, which passes 30 dB", async () => {
    await reaches(300);
    await tab.tap("Stop");
    await buttonSays("Go on");
    const fit = await pixels();
    await page.getByLabel("Show the original").check();
    const original = await pixels();
    const squares = fit.reduce((sum, value, at) => sum + ((value - original[at]) / 255) ** 2, 0);
    const error = Math.sqrt(squares / (0.75 * fit.length));
    assert.equal(fit.length, 320 * 213 * 4);
    assert.ok(Math.abs((await figure("#likeness")) - 100 * (1 - error)) < 0.1);
    assert.ok(-20 * Math.log10(error) > 30);
    assert.ok((await figure("#rate")) > 0);
    assert.ok((await figure("#steps")) < 2000);
  });

  for (const [name, contents, cause] of [
    ["words.png", "no picture", "words.png is damaged"],
    ["cut.png", PHOTO.subarray(0, 60), "cut.png is damaged"],
    ["vast.png", resized(12_000), "over 120 megapixels"],
    ["heavy.png", Buffer.alloc(50_000_001), "is over 50 MB"],
  ]) {
    await t.test(`${name} is refused, and the last photo stays`, async () => {
      await tab.pick("Pick a photo", name, contents);
      await tab.warns(cause);
      assert.ok((await figure("#steps")) >= 300);
    });
  }

  for (const [name, hide, show] of [
    ["screen", () => tab.switchTo("Notes"), () => tab.back()],
    ["page", () => page.evaluate(setHidden, true), () => page.evaluate(setHidden, false)],
  ]) {
    await t.test(`it goes on where it stopped, and stops while the ${name} is hidden`, async () => {
      const steps = await figure("#steps");
      await tab.tap("Go on");
      await reaches(steps + 1);
      await hide();
      await buttonSays("Go on");
      assert.ok((await figure("#steps")) < steps + 2000);
      await show();
    });
  }
});
