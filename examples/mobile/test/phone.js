// Serves the built site on loopback, and opens it in Chromium as a phone 360 pixels wide.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";

import { chromium } from "playwright-core";

const SITE = join(import.meta.dirname, "../../../build/mobile");
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const PHONE = {
  viewport: { width: 360, height: 720 },
  deviceScaleFactor: 2,
  isMobile: true,
  hasTouch: true,
};

async function serve(requests) {
  const server = createServer(async (request, response) => {
    requests.push(`${request.method} ${request.url}`);
    const path = join(SITE, request.url === "/" ? "index.html" : request.url);
    const body = await readFile(path).catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      "Content-Type": TYPES[extname(path)] ?? "",
      Connection: "close",
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

export class Phone {
  requests = [];
  faults = [];

  /** One that is switched on, with a profile of its own, and put away after the test. */
  static async on(test) {
    const phone = new Phone();
    phone.profile = await mkdtemp(join(tmpdir(), "strewn-phone-"));
    phone.server = await serve(phone.requests);
    phone.url = `http://127.0.0.1:${phone.server.address().port}/`;
    test.after(async () => {
      await phone.browser?.close();
      phone.server.close();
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
      // The browser's own background requests have no name to go to.
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
    });
    this.browser.on("weberror", (fault) => this.faults.push(fault.error().message));
    this.browser.on("request", (request) => {
      if (
        !request
          .url()
          .replace(/^blob:/, "")
          .startsWith(this.url)
      )
        this.faults.push(request.url());
    });
    [this.page] = this.browser.pages();
    this.page.on("dialog", (dialog) => dialog.accept());
    await this.page.goto(this.url);
    await this.page
      .getByText(/^(These are samples|\d+ notes?, on this|.* cannot be read)/)
      .waitFor();
  }

  tap(name, within = this.page) {
    return within.getByRole("button", { name }).tap();
  }

  card(text) {
    return this.page.getByRole("listitem").filter({ hasText: text });
  }

  says(text) {
    return this.page.getByRole("status").getByText(text).waitFor();
  }

  warns(text) {
    return this.page.getByRole("alert").getByText(text).waitFor();
  }

  filters() {
    return this.page.locator("#filters button").allTextContents();
  }

  cards() {
    return this.page.getByRole("listitem").allTextContents();
  }

  async add(text) {
    await this.page.getByLabel("New note").fill(text);
    await this.tap("Add");
    await this.card(text).waitFor();
  }

  async file(text, label) {
    await this.tap(/^(Other|Choose a label|Change)$/, this.card(text));
    await this.page.getByLabel("New label").fill(label);
    await this.tap(/^File$/);
    await this.says(`Filed under ${label}`);
  }

  async manage(action) {
    await this.tap("Manage");
    await this.tap(action);
  }

  async erase() {
    await this.manage("Erase everything");
    await this.says("Erased");
  }

  async exported(action) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.manage(action)]);
    return readFile(await download.path());
  }

  /** Through a file on disk: Playwright takes half a minute to pass 50 MB from memory. */
  async pick(label, name, contents) {
    const file = join(await mkdtemp(join(this.profile, "picked-")), name);
    await writeFile(file, contents);
    await this.page.getByLabel(label).setInputFiles(file);
  }

  async import(name, contents) {
    await this.tap("Manage");
    await this.pick("Import", name, contents);
  }
}
