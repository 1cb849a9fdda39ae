import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { numbersOf } from "../examples/csv-classifier/numbers.js";
import { readTable } from "../examples/csv-classifier/table.js";
import { scratchFolder } from "./support.js";

const MAIN = fileURLToPath(new URL("../examples/csv-classifier/main.js", import.meta.url));
const folder = scratchFolder();
const model = join(folder, "model.onnx");
const run = (...words) => spawnSync(process.execPath, [MAIN, ...words], { encoding: "utf8" });

function saved(text, name = "table.csv") {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function accuracy(training, heldOut, ...options) {
  assert.equal(run("train", training, model, ...options).stderr, "");
  return parseFloat(run("predict", heldOut, model).stderr);
}

const shared = (name) => join(process.env.STREWN_TEST_DATA, name);

test("it learns Banking77's intents from text", () => {
  const files = ["train", "test"].map((part) => shared(`banking77/${part}.csv`));
  assert.ok(accuracy(...files, "--label", "category") > 86);
});

test("it learns Adult's incomes from numbers and categories", () => {
  const files = ["train", "test"].map((part) => {
    const lines = readFileSync(shared(`adult/adult-${part}.csv`), "utf8").split("\n", 8000);
    const header = [..."abcdefghijklmn", "income"].join();
    return saved([header, ...lines.map((line) => line.replace(/\.$/, ""))].join("\n"), part);
  });
  assert.ok(accuracy(...files, "--label", "income", "--epochs", "2") > 84);
});

test("it matches new rows' columns by name, and quotes its answers", () => {
  const rows = '1,red,"small, ""S"""\n9,red,large\n5,red,\n'.repeat(100);
  const trained = run("train", saved(`size,colour,Kind\n${rows}`), model, "--label", "KIND");
  assert.equal(trained.stdout, "Learnt 2 classes from 200 of 300 rows\n");
  const { stdout } = run("predict", saved("id;Colour;Size\n1;mauve;9,5\n2;;1\n"), model);
  assert.match(stdout, /^kind,probability\nlarge,0\.\d{4}\n"small, ""S""",0\.\d{4}\n$/);
  const refused = run("predict", saved("size\n1\n"), model);
  assert.deepEqual([refused.status, refused.stdout], [1, ""]);
  assert.match(refused.stderr, /has no header row with "colour", "size"/);
});

test("labels that differ in case or a full stop are one, in the commonest spelling", () => {
  const rows = `1,LOW\n1,low.\n${"1,low\n9,high\n".repeat(100)}`;
  const trained = run("train", saved(`size,kind\n${rows}`), model, "--label", "kind");
  assert.match(trained.stdout, /^Learnt 2 classes/);
  const { stdout, stderr } = run("predict", saved("size,kind\n1,Low.\n"), model);
  assert.match(stdout, /\nlow,/);
  assert.equal(stderr, "100.0% of 1 labels are right\n");
});

test("it never saves a model over the data", () => {
  const absent = join(folder, "absent.csv");
  assert.match(run("train", saved("a,b\n1,x\n2,y\n"), absent, "--label", "b").stderr, /\.onnx/);
  assert.ok(!existsSync(absent));
});

async function prices(text, mark) {
  return numbersOf(await readTable(saved(text), ["price"], 2), "price", mark);
}

test("files as people save them give the clean file's numbers", async () => {
  const files = [
    "item,price\na,1234.5\nb,-2\nc,\n",
    "item,price\na,１２３４．５\nb,－２\nc,\n",
    '\ufeffitem, Price ,\r\n"a", "$1,234.50",\r\n,,\r\nb,−2,\r\nc,NA,',
    'Our "price" list\n\nITEM;PRICE\na;1.234,5\nITEM;PRICE\nb;-2\nc;?\n',
    "sep=\t\nitem\tprice\ra\t1 234,5\rb\t-2\rc\t\r",
  ];
  for (const text of files) assert.deepEqual(await prices(text), [1234.5, -2, NaN]);
  assert.deepEqual(await prices("item;price\na;1.234\n", ","), [1234]);
});

test("what is unclear is named", async () => {
  const files = [
    ["item;price\na;1.234\n", /line 2 has "1.234" for "price". Give its mark/],
    ["item,price\na,1\nb,2 kg\n", /line 3 has "2 kg" for "price", not a number/],
    ["item,price\na,1,5\n", /line 2 has 3 fields, and the header 2/],
    ["price,Price\n1,2\n", /two columns named "price"/],
    ["item,price\n", /no rows/],
    [Buffer.from("item,price\né,1\n", "latin1"), /not UTF-8/],
  ];
  for (const [text, message] of files) await assert.rejects(prices(text), message);
});
