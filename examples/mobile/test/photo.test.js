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

test("learning a photo", async (t) => {
  const phone = await Phone.on(t);
  const { page } = phone;
  const figure = async (id) => parseFloat(await page.locator(id).textContent());
  const reaches = (steps) =>
    page.waitForFunction((n) => document.querySelector("#steps").textContent >= n, steps);
  const stopped = () => page.getByRole("button", { name: "Go on" }).waitFor();
  const pixels = () =>
    page
      .locator("canvas")
      .evaluate((c) => c.getContext("2d").getImageData(0, 0, c.width, c.height).data);
  await page.getByRole("link", { name: "Photo" }).tap();

  await t.test("the PSNR that it shows is that of its picture, and passes 30 dB", async () => {
    await phone.pick("Pick a photo", "cat.png", PHOTO);
    await reaches(300);
    await phone.tap("Stop");
    await stopped();
    const fit = await pixels();
    await page.getByLabel("Show the original").check();
    const original = await pixels();
    const squares = fit.reduce((sum, value, at) => sum + ((value - original[at]) / 255) ** 2, 0);
    assert.equal(fit.length, 320 * 213 * 4);
    assert.ok(
      Math.abs((await figure("#psnr")) + 10 * Math.log10(squares / (0.75 * fit.length))) < 0.2,
    );
    assert.ok((await figure("#psnr")) > 30);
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
      await phone.pick("Pick a photo", name, contents);
      await phone.warns(cause);
      assert.ok((await figure("#psnr")) > 30);
    });
  }

  await t.test("it goes on where it stopped, and stops when the screen is left", async () => {
    const steps = await figure("#steps");
    await phone.tap("Go on");
    await reaches(steps + 1);
    await page.getByRole("link", { name: "Notes" }).tap();
    await page.getByRole("link", { name: "Photo" }).tap();
    await stopped();
    assert.ok((await figure("#steps")) < steps + 2000);
  });
});
