// Learns one column of a CSV file from the others, and predicts it for new rows.
import { parseArgs } from "node:util";

import * as sw from "strewn";

import { bagsOf, describe } from "./features.js";
import { predict, train } from "./model.js";
import { fold, readTable } from "./table.js";

/** @import { Mark } from "./numbers.js" */
/** @typedef {{ label: string, classes: string[], columns: import("./features.js").Column[] }} Schema */

const USAGE = `usage: main.js train FILE MODEL --label COLUMN [--epochs N] [--decimal MARK]
       main.js predict FILE MODEL [--decimal MARK]`;

/** Labels that differ only in case, spacing or a final full stop are one. @param {string} label */
function classOf(label) {
  return fold(label).replace(/(?<=[^.])\.$/, "");
}

/** @param {string[]} labels @returns {Map<string, string>} by class */
function commonestSpellings(labels) {
  const counts = new Map();
  for (const label of labels.filter(classOf)) counts.set(label, (counts.get(label) ?? 0) + 1);
  const rising = [...counts].toReversed().sort((a, b) => a[1] - b[1]);
  return new Map(rising.map(([label]) => [classOf(label), label]));
}

/** @param {string} file @param {string} model @param {string} label @param {number} epochs
 * @param {Mark} [mark] */
async function trainCommand(file, model, label, epochs, mark) {
  const table = await readTable(file, [label], 2);
  const answers = table.columns.get(label) ?? [];
  const spellings = commonestSpellings(answers);
  const folded = [...spellings.keys()].sort();
  if (folded.length < 2) throw new Error(`${file}: "${label}" needs two different values or more`);
  const numbers = new Map(folded.map((name, number) => [name, number]));
  const labels = answers.flatMap((answer) => numbers.get(classOf(answer)) ?? []);

  const columns = describe(table, label, mark);
  const bags = bagsOf(table, columns, mark).filter((_, row) => classOf(answers[row]));
  const graph = train(bags, labels, folded.length, epochs);
  /** @type {Schema} */
  const schema = { label, classes: folded.map((name) => spellings.get(name) ?? name), columns };
  graph.setMetadata("csv", JSON.stringify(schema));
  await graph.save(model);
  console.log(`Learnt ${folded.length} classes from ${bags.length} of ${answers.length} rows`);
}

/** @param {string} text */
function quoted(text) {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {string} file @param {string} model @param {Mark} [mark] */
async function predictCommand(file, model, mark) {
  const graph = await sw.Graph.load(model);
  const { csv } = graph.metadata();
  if (!csv) throw new Error(`${model} was not made by the train command`);
  const { label, classes, columns } = /** @type {Schema} */ (JSON.parse(csv));
  const names = columns.map(({ name }) => name);
  const table = await readTable(file, names, names.length);
  const { labels, probabilities } = await predict(graph, bagsOf(table, columns, mark));
  const guesses = Array.from(labels, (number) => classes[number]);
  const lines = guesses.map((guess, row) => `${quoted(guess)},${probabilities[row].toFixed(4)}`);
  console.log([`${quoted(label)},probability`, ...lines].join("\n"));

  const answers = (table.columns.get(label) ?? []).map(classOf);
  const known = answers.filter(Boolean).length;
  const right = answers.filter((answer, row) => answer === classOf(guesses[row])).length;
  if (known) console.error(`${((100 * right) / known).toFixed(1)}% of ${known} labels are right`);
}

async function main() {
  const text = /** @type {const} */ ({ type: "string" });
  const options = { label: text, epochs: text, decimal: text };
  const { positionals, values } = parseArgs({ options, allowPositionals: true });
  const [command, file, model] = positionals;
  const { label, epochs = "5", decimal } = values;
  if (positionals.length !== 3) throw new Error(USAGE);
  if (!/^[1-9]\d*$/.test(epochs)) throw new Error("--epochs must be a whole number from 1");
  if (decimal !== undefined && decimal !== "." && decimal !== ",") {
    throw new Error("--decimal must be . or ,");
  }
  if (command === "predict") return predictCommand(file, model, decimal);
  if (command !== "train" || !label) throw new Error(USAGE);
  if (!/\.onnx$/i.test(model)) throw new Error(`the model's name must end in .onnx, not ${model}`);
  return trainCommand(file, model, fold(label), Number(epochs), decimal);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
