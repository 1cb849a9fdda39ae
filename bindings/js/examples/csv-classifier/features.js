// Turns each row into a bag of keys: a number's bin, or a text's words and word pairs.
import * as sw from "strewn";

import { mostlyNumbers, numbersOf } from "./numbers.js";
import { fold } from "./table.js";

/** @import { Mark } from "./numbers.js" */
/** @import { Table } from "./table.js" */
/** @typedef {{ name: string, edges?: number[] }} Column One of numbers has the edges of its bins. */
/** @typedef {{ keys: string[], weights: number[] }} Bag */

const BINS = 64;

/** Quantiles, of the values and of the distinct ones, so that rare values keep apart too.
 * @param {number[]} numbers */
function edgesOf(numbers) {
  const sorted = Float64Array.from(numbers.filter(Number.isFinite)).sort();
  const quantiles = [sorted, [...new Set(sorted)]].flatMap((values) =>
    Array.from(
      { length: BINS / 2 },
      (_, bin) => values[Math.floor((2 * bin * values.length) / BINS)],
    ),
  );
  return [...new Set(quantiles)].sort((a, b) => a - b);
}

/** @param {Table} table @param {string} label @param {Mark} [mark] @returns {Column[]} */
export function describe(table, label, mark) {
  return Array.from(table.columns)
    .filter(([name]) => name !== label)
    .map(([name, cells]) =>
      mostlyNumbers(cells) ? { name, edges: edgesOf(numbersOf(table, name, mark)) } : { name },
    )
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** @param {string} cell */
function termsOf(cell) {
  const words = fold(cell).match(/[\p{L}\p{M}\p{N}]+|\S/gu) ?? [""];
  return [...words, ...words.slice(1).map((word, place) => `${words[place]} ${word}`)];
}

/** @param {number[]} numbers @param {number[]} edges */
function binsOf(numbers, edges) {
  const bins = sw.scope(() =>
    sw.searchsorted(Float64Array.from(edges), numbers, { right: true }).toArray("i32"),
  );
  return numbers.map((number, row) => [isNaN(number) ? "" : String(bins[row])]);
}

/** @param {Table} table @param {Column[]} columns @param {Mark} [mark] @returns {Bag[]} */
export function bagsOf(table, columns, mark) {
  /** @type {Bag[]} */
  const bags = table.lines.map(() => ({ keys: [], weights: [] }));
  columns.forEach(({ name, edges }, place) => {
    const cells = table.columns.get(name) ?? [];
    const rows = edges ? binsOf(numbersOf(table, name, mark), edges) : cells.map(termsOf);
    rows.forEach((terms, row) => {
      for (const term of terms) {
        bags[row].keys.push(`${place} ${term}`);
        // A long text must not drown the other columns.
        bags[row].weights.push(terms.length ** -0.5);
      }
    });
  });
  return bags;
}
