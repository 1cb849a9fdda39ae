import assert from "node:assert/strict";
import { test } from "node:test";

import { source } from "./source.js";

const { merge } = await source("notes/book/merge");
const { SAMPLES } = await source("notes/book/samples");
const { toCsv } = await source("notes/files/export");
const { guessLayout, notesOf } = await source("notes/files/layout");
const { readTable } = await source("notes/files/table");
const { Refusal } = await source("shell/refusal");

const CLEAN = [
  ["Milk, eggs", "Food"],
  ["Call Zoë", "People"],
  ["Rice", undefined],
  ["Tea", "Food"],
];

/** The notes of a user who accepts every guess. */
async function importedNotes(name, contents) {
  const { rows, header } = await readTable(new File([contents], name), "utf-8");
  const { notes } = notesOf(rows, guessLayout(rows, header));
  return merge([], notes, {}).notes;
}

async function imported(name, contents) {
  return (await importedNotes(name, contents)).map(({ text, label }) => [text, label]);
}

for (const [name, contents] of Object.entries({
  "clean.csv": '\ufefftext,label\n"Milk, eggs",Food\nCall Zoë,People\nRice,\nTea,Food\n',
  "semicolons.CSV": "Text;Label\r\nMilk, eggs;Food\r\nCall Zoë;People\r\nRice;\r\nTea;FOOD",
  "tabs.tsv": "label\tnote\nFood\tMilk, eggs\nPeople\tCall Zoë\n\tRice\nFood\tTea",
  "excel.txt": 'text\tlabel\r"Milk, eggs"\tFood\rCall Zoë\tPeople\rRice\t\rTea\tFood\r',
  "bars.csv": "Milk, eggs|Food\nCall Zoë|People\nRice|\nTea|Food",
  "fenced.csv": "```csv\nMilk, eggs;Food\nCall Zoë;People\nRice\nTea;Food\n```\n",
  "long-tail.csv":
    "Notes\ntext;label\nMilk, eggs;Food\nCall Zoë;People\nRice\nTea;Food" + "\n;".repeat(1e6),
  "declared.csv": "sep=;\r\nMilk, eggs;Food\r\nCall Zoë;People\r\nRice\r\nTea;Food",
  "title.csv": 'Notes\n\n TEXT , LABEL\n"Milk, eggs", Food\n,\n\nCall Zoë,People\nRice\nTea,Food',
  "padded.csv":
    'Notes,\nMade,today\nBody,Folder\n"Milk, eggs",Food\nCall Zoë,People\nRice,\nTea,Food',
  "one-name.csv": 'Notes\nWas,Category\n"Milk, eggs",Food\nCall Zoë,People\nRice,\nTea,Food',
  "joined.csv":
    'id,text,label,\n1,"Milk, eggs",Food,\nID,Text,Label\n2,Call Zoë,People,\n3,Rice,,\n4,Tea,Food',
  "to-sort.csv": 'text,label\n"Milk, eggs",Food\nCall Zoë,People\nRice,To Sort\nTea,Food',
  "notes-only.csv": 'Notes,Kind\n"Milk, eggs",Food\nCall Zoë,People\nRice,\nTea,Food',
  "numbered.csv": '1,Food,"Milk, eggs"\n2,People,Call Zoë\n3,,Rice\n4,Food,Tea\n5,Food,Tea',
})) {
  test(`${name} gives the clean file's notes`, async () => {
    assert.deepEqual(await imported(name, contents), CLEAN);
  });
}

test("a note that reads like a column's name is not taken for a header", async () => {
  for (const file of [
    "Call Zoë,People\nAn idea,Notes\nText,People",
    "Call Zoë,Notes\nBuy rice,Food\nBuy tea,Food",
    "Call Zoë,Memo\nBuy rice,Food\nFly home,Travel",
    "Call Zoë,Group\nBuy rice,Food\nAsk Bo,Group",
  ]) {
    assert.equal((await imported("a.csv", file)).join("\n"), file);
  }
});

test("samples come back from an export as samples, and no other note does", async () => {
  const [sample, retyped, reworded] = SAMPLES;
  const file = toCsv([sample, { text: retyped.text }, { ...reworded, text: "Mine" }]);
  assert.deepEqual(
    (await importedNotes("notes.csv", file)).map(({ isSample }) => isSample),
    [true, undefined, undefined],
  );
});

test("a text file has a note on each line, whatever is in it", async () => {
  const texts = ["Notes", '"Milk", eggs; tea', "indented", "Rice, brown"];
  const file = `${texts[0]}\n${texts[1]}\r\n\r\n\t${texts[2]}\n${texts[3]}`;
  assert.deepEqual(
    (await imported("list.txt", file)).map(([text]) => text),
    texts,
  );
});

for (const [name, contents, cause] of [
  ["huge.txt", "a".repeat(20_000_001), /over 20 MB/],
  ["many.csv", "a,b\n".repeat(5100), /holds 5,000 notes/],
  ["gaps.csv", "\n".repeat(100_000) + "a", /too long/],
  ["line.csv", "a\n" + "a,".repeat(50_001), /Line 2 is far too long/],
  ["columns.csv", "a,".repeat(101), /over 100 columns/],
  ["empty.csv", "\n,,\n", /is empty/],
  ["header.csv", "text,label\n", /no notes in that column/],
  ["book.xlsx", "PK", /only CSV and plain text/],
  ["latin.txt", Buffer.from("Zoë", "latin1"), /not text in this encoding/],
  ["wide.txt", Buffer.from("Milk", "utf16le"), /not text in this encoding/],
  ["commas.csv", "text,label\n\nMilk, eggs,Food\n", /Line 3 has more cells/],
  ["headless.csv", "Tea,Food\nRice,Food\nMilk, eggs,Food\n", /Line 3 has more cells/],
  ["quote.csv", 'text,label\n"Milk,Food\n', /never closed/],
  ["quotes.csv", 'text,label\n"Milk,Food\nCall "Bo" now,People\n', /never closed/],
]) {
  test(`${name} is refused with the cause`, async () => {
    await assert.rejects(
      imported(name, contents),
      (error) => error instanceof Refusal && cause.test(error.message),
    );
  });
}

test("a spreadsheet gets formulas and values as text", () => {
  const texts = ["=1+1", "@home", "-milk", "'=1", "007", "3/4", "TRUE", "a;=1", "42", "'tis"];
  const cells = [
    "'=1+1",
    "'@home",
    "'-milk",
    "''=1",
    "'007",
    "'3/4",
    "'TRUE",
    '"a;=1"',
    "42",
    "'tis",
  ];
  assert.equal(
    toCsv(texts.map((text) => ({ text, label: text }))),
    `\ufefftext,label\n${cells.map((cell) => `${cell},${cell}\n`).join("")}`,
  );
});

test("a spreadsheet gets times and dates in words as text", () => {
  const cell = (text) => toCsv([{ text }]).split("\n")[1].slice(0, -1);
  for (const text of ["3 pm", "3:30AM", "7 p", "3 May", "Sept-5", "march 2025"]) {
    assert.equal(cell(text), `'${text}`);
  }
  for (const text of ["May", "3 pmx", "Call at 3 pm"]) assert.equal(cell(text), text);
});

test("any notes come back from their export", async () => {
  const pieces = [..."\"',;|\t\n =+-07é🥛", "text", "label", "sep=;"];
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const words = () => Array.from({ length: below(5) }, () => pieces[below(pieces.length)]).join("");
  for (let round = 0; round < 200; round++) {
    const typed = Array.from({ length: 6 }, () => ({ text: words(), label: words() }));
    const { notes } = merge([], [...typed, { text: "text", label: "label" }], {});
    const expected = notes.map(({ text, label }) => [text, label]);
    assert.deepEqual(await imported("notes.csv", toCsv(notes)), expected);
  }
});
