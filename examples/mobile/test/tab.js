// The app in one tab, in the terms of a user who taps it.
import assert from "node:assert/strict";
import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

export const JARGON =
  /\b(model|train(?! tickets| station)|epoch|loss|hash|grid|psnr|db\b|(safe)?tensor|neural|network|webassembly|stw_|\w+Error)/i;

let frontPage;

export class Tab {
  /** `page` is new, and so in front. */
  constructor(page, folder) {
    frontPage = page;
    this.page = page;
    this.folder = folder;
  }

  /** What a user can reach: the open dialog, or else the page. */
  get front() {
    return this.page.locator("dialog[open], body:not(:has(dialog[open]))");
  }

  async #tap(target) {
    if (frontPage !== this.page) await (frontPage = this.page).bringToFront();
    // A test is faster than a finger. A click with no pointer keeps two taps from being a double one.
    await this.page.evaluate(() => document.body.click());
    await this.readMessages();
    await target.tap();
  }

  /** From now on, `says` and `warns` wait for a new message, even one with the same words. */
  readMessages() {
    return this.page.evaluate(markMessagesRead);
  }

  tap(name, within = this.front) {
    return this.#tap(within.getByRole("button", { name, exact: true }));
  }

  switchTo(name) {
    return this.#tap(this.page.getByRole("link", { name }));
  }

  /** Waits for a function in the page to give a value. A locator looks only twice a second. */
  async until(condition, operand) {
    return (await this.page.waitForFunction(condition, operand, { polling: 20 })).jsonValue();
  }

  /** A closed dialog leaves the history a moment later, which would abort another navigation. */
  historySettled() {
    return this.until(() => !history.state?.hasDialog === !document.querySelector("dialog[open]"));
  }

  async back() {
    await this.historySettled();
    await this.page.goBack();
  }

  async reload() {
    await this.historySettled();
    await this.page.reload();
    await this.says("on this device only");
  }

  field(name) {
    return this.front.getByLabel(name);
  }

  card(text) {
    return this.page.getByRole("listitem").filter({ hasText: text });
  }

  async #shows(role, text) {
    const message = await this.until(shownMessage, [role, text]);
    // What is quoted is the user's own.
    assert.doesNotMatch(message.replace(/“.*?”/gs, ""), JARGON);
  }

  says(text) {
    return this.#shows("status", text);
  }

  warns(text) {
    return this.#shows("alert", text);
  }

  filters() {
    return this.page.locator("#filters button").allInnerTexts().then(oneLineEach);
  }

  texts() {
    return this.page.locator("li .text").allTextContents();
  }

  /** Waits for it to be the one that is chosen. */
  showing(filter) {
    return this.page.getByRole("button", { name: filter, pressed: true }).waitFor();
  }

  async show(filter) {
    await this.tap(filter);
    await this.showing(filter);
  }

  caughtUp() {
    return this.until(() => document.querySelector("#note-list").ariaBusy === "false");
  }

  async suggestion(text) {
    await this.caughtUp();
    return this.card(text).locator(".accept:visible bdi").textContent();
  }

  /** All of them, with their percentages. */
  async suggestions() {
    await this.caughtUp();
    return this.page.locator(".accept:visible").allInnerTexts();
  }

  async type(text) {
    await this.field("New note").fill(text);
    await this.tap("Add");
  }

  async add(text) {
    await this.type(text);
    await this.card(text).waitFor();
  }

  async typeLabel(text, label) {
    await this.tap(/^(Other|Choose a label|Change)$/, this.card(text));
    await this.field("New label").fill(label);
    await this.tap("File");
  }

  async file(text, label) {
    await this.typeLabel(text, label);
    await this.says("Filed under");
  }

  async undo(message) {
    await this.tap(/^Undo/);
    await this.says(`Undone: ${message}`);
  }

  async manage(action) {
    await this.tap("Manage");
    await this.tap(action);
  }

  async erase() {
    await this.manage("Erase everything");
    await this.tap("Erase");
    await this.says("Erased");
  }

  async download(action) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.manage(action)]);
    await this.says("downloads");
    return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
  }

  async backup() {
    return (await this.download("Save backup")).bytes;
  }

  async csv() {
    return String((await this.download("Export notes")).bytes);
  }

  /** Through a file on disk: Playwright takes half a minute to pass 50 MB from memory. */
  async pick(label, name, contents) {
    const file = join(await mkdtemp(join(this.folder, "picked-")), name);
    await writeFile(file, contents);
    await this.readMessages();
    await this.field(label).setInputFiles(file);
  }

  async restore(contents, name = "notes.backup") {
    await this.tap("Manage");
    await this.pick("Restore backup", name, contents);
  }

  async preview(name, contents) {
    await this.tap("Manage");
    await this.pick("Import notes", name, contents);
  }

  async import(name, contents) {
    await this.preview(name, contents);
    await this.tap("Import");
    await this.says("Imported");
  }
}

/** In a page. The mark is a comment, which goes when the next message replaces the content. */
function markMessagesRead() {
  for (const message of document.querySelectorAll("[role=status], [role=alert]")) {
    if (message.textContent) message.append(new Comment());
  }
}

/** In a page: the unread message with that role and text, if the user can see it. */
function shownMessage([role, text]) {
  const front = document.querySelector("dialog[open]") ?? document;
  return [...front.querySelectorAll(`[role=${role}]`)]
    .filter((message) => message.checkVisibility() && !(message.lastChild instanceof Comment))
    .map(({ textContent }) => textContent)
    .find((message) => message.includes(text));
}

function oneLineEach(texts) {
  return texts.map((text) => text.replaceAll("\n", ""));
}
