import assert from "node:assert/strict";
import { test } from "node:test";

import { Phone } from "./phone.js";

const CLEAN = '\ufefftext,label\n"Milk, eggs",Food\nCall Zoë,People\nRice,\n';
const SAME_NOTES = {
  "clean.csv": CLEAN,
  "semicolons.CSV": "Text;Label\r\nMilk, eggs;Food\r\nCall Zoë;People\r\nRice;\r\n",
  "tabs.tsv": "label\tnote\nFood\tMilk, eggs\nPeople\tCall Zoë\n\tRice",
  "title.csv": 'Notes\n\n TEXT , LABEL\n"Milk, eggs", Food\n,\n\nCall Zoë,People\nRice\n',
  "wide.csv": 'id,text,label,\n1,"Milk, eggs",Food,\nid,text,label,\n2,Call Zoë,People,\n3,Rice,,',
};

function lines(count, line) {
  return Array.from({ length: count }, (_, number) => line(number)).join("\n");
}

test("importing notes", async (t) => {
  const phone = await Phone.on(t);
  const model = await phone.exported("Export model");
  const exported = async () => String(await phone.exported("Export notes"));

  for (const [name, contents] of Object.entries(SAME_NOTES)) {
    await t.test(`${name} gives the clean file's notes`, async () => {
      await phone.erase();
      await phone.import(name, contents);
      await phone.says("Imported 3 notes");
      assert.equal(await exported(), CLEAN);
    });
  }

  const refused = [
    ["huge.txt", "a\n".repeat(3_000_001), "is over 6 MB"],
    ["many.txt", lines(5001, String), "at most 5000 notes"],
    ["long.txt", "fine\n" + "a".repeat(1001), "over 1000 characters"],
    ["labels.csv", "text,label\n" + lines(33, (n) => `${n},${n}`), "at most 32 labels"],
    [
      "latin.txt",
      Buffer.from("Zoë", "latin1"),
      "latin.txt cannot be read: it is not text in UTF-8",
    ],
    [
      "wide.txt",
      Buffer.from("Milk", "utf16le"),
      "wide.txt cannot be read: it is not text in UTF-8",
    ],
    ["headless.csv", "Milk,Food\n", "no header row"],
    ["commas.csv", "text,label\nMilk, eggs,Food\n", "row 2 has more cells"],
    ["quote.csv", 'text,label\n"Milk,Food\n', "Quote Not Closed"],
    ["cut.safetensors", model.subarray(0, -9), "cut.safetensors cannot be read"],
    ["other.safetensors", "\x02\0\0\0\0\0\0\0{}", "this app did not write it"],
  ];
  for (const [name, contents, cause] of refused) {
    await t.test(`${name} is refused with the cause, and nothing is lost`, async () => {
      await phone.import(name, contents);
      await phone.warns(cause);
      assert.equal(await exported(), CLEAN);
    });
  }

  await t.test("a formula is exported as text, and comes back as it was", async () => {
    await phone.erase();
    await phone.import("notes.txt", "\r\n=1+1\r\n\r\n=1+1\r\n");
    await phone.says("Imported 1 note.");
    const file = await exported();
    assert.equal(file, "\ufefftext,label\n'=1+1,\n");
    await phone.import("notes.csv", file);
    await phone.says("Imported 0 notes");
  });

  await t.test("a long training can be stopped, and the notes are kept", async () => {
    const text = (note) =>
      lines(40, (word) => `word${(note * 31 + word) % 9001}`).replaceAll("\n", " ");
    await phone.import("big.csv", "text,label\n" + lines(4999, (n) => `${text(n)},label ${n % 2}`));
    await phone.tap("Stop learning");
    await phone.says("Imported 4999 notes. Learning was stopped.");
    assert.deepEqual(await phone.filters(), ["To sort · 1", "label 0 · 2500", "label 1 · 2499"]);
  });
});
