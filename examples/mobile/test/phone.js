// Chromium as a phone 320 pixels wide, with a profile and a site of its own.
import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { chromium } from "playwright-core";

import { serve } from "./site.js";
import { Tab } from "./tab.js";

const PHONE = {
  viewport: { width: 320, height: 640 },
  isMobile: true,
  hasTouch: true,
  locale: "en-GB",
};

// The address bar's pages cost a second at each start. This list replaces Playwright's own, so it
// repeats those of its entries that bear on these tests.
const UNUSED_FEATURES = [
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "MediaRouter",
  "OptimizationHints",
  "PaintHolding",
];

export class Phone {
  faults = [];

  /** One that is switched on, and put away after the test. */
  static async on(test, fileAt) {
    const phone = new Phone();
    phone.profile = await mkdtemp(join(tmpdir(), "strewn-phone-"));
    phone.site = await serve(fileAt);
    test.after(async () => {
      await phone.browser?.close();
      await phone.site.close();
      await rm(phone.profile, { recursive: true });
      assert.deepEqual(phone.faults, []);
    });
    await phone.restart();
    return phone;
  }

  async restart() {
    await this.browser?.close();
    this.browser = await chromium.launchPersistentContext(this.profile, {
      ...PHONE,
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      args: [
        // The browser's own background requests have no name to go to.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        `--disable-features=${UNUSED_FEATURES}`,
      ],
    });
    this.browser.setDefaultTimeout(60_000);
    this.browser.on("weberror", (fault) => this.faults.push(fault.error().message));
    this.browser.on("request", (request) => {
      const url = request.url().replace(/^blob:/, "");
      if (!url.startsWith(this.site.url)) this.faults.push(url);
    });
  }

  /** Gives a function that frees room. Until it restarts, a browser trusts the room that it found. */
  async restartFull() {
    await this.restart();
    const session = await this.browser.newCDPSession(this.browser.pages()[0]);
    const origin = new URL(this.site.url).origin;
    await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
    return () => session.send("Storage.overrideQuotaForOrigin", { origin });
  }

  /** The site in a new tab. `prepare` runs in the page before its own scripts. */
  async visit(prepare) {
    const page = await this.browser.newPage();
    if (prepare) await page.addInitScript(prepare);
    await page.goto(this.site.url);
    return new Tab(page, this.profile);
  }

  /** The same, once the notes are shown. */
  async open(prepare) {
    const tab = await this.visit(prepare);
    await tab.says("on this device only");
    return tab;
  }
}
