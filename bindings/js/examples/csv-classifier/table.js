// Reads a CSV file as people save it: with any usual separator, a title, or empty rows.
import { readFile } from "node:fs/promises";

import { parse } from "csv-parse/sync";

const SEPARATORS = [",", ";", "\t", "|"];
const MOST_TITLE_ROWS = 50;
const LENIENT = {
  relax_column_count: true,
  relax_quotes: true,
  record_delimiter: ["\r\n", "\n", "\r"],
};

/**
 * @typedef {object} Table
 * @property {Map<string, string[]>} columns Each column's cells, by its folded name.
 * @property {number[]} lines The line on which each row ends.
 * @property {string} separator
 */

/** What is left of a text without its letter case and spacing. @param {string} text */
export function fold(text) {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\u200b\ufeff]+/gu, " ")
    .trim();
}

/** @param {string} text @param {(names: string[]) => boolean} isHeader */
function findHeader(text, isHeader) {
  for (const separator of SEPARATORS) {
    const options = { ...LENIENT, delimiter: separator, skip_records_with_error: true };
    const place = parse(text, { ...options, to: MOST_TITLE_ROWS }).findIndex((cells) =>
      isHeader(cells.map(fold).filter(Boolean)),
    );
    if (place >= 0) return { separator, place };
  }
  return undefined;
}

/** @param {string} path */
async function readText(path) {
  const bytes = await readFile(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${path} is not UTF-8. Save it as "CSV UTF-8".`, { cause });
  }
}

/**
 * The header is the first row that has the `wanted` names, among `fewest` or more.
 * @param {string} path @param {string[]} wanted @param {number} fewest
 * @returns {Promise<Table>}
 */
export async function readTable(path, wanted, fewest) {
  const text = await readText(path);
  const header = findHeader(
    text,
    (names) => names.length >= fewest && wanted.every((name) => names.includes(name)),
  );
  if (!header) {
    const others = fewest > wanted.length ? " and another column" : "";
    throw new Error(`${path} has no header row with "${wanted.join('", "')}"${others}`);
  }
  /** @type {{ cells: string[], line: number }[]} */
  const records = [];
  parse(text, {
    ...LENIENT,
    delimiter: header.separator,
    ltrim: true,
    on_record: (cells, { lines }) => void records.push({ cells, line: lines }),
  });
  const names = records[header.place].cells.map(fold);
  const width = names.findLastIndex(Boolean) + 1;
  const rows = records
    .slice(header.place + 1)
    .filter(({ cells }) => cells.some(fold) && cells.some((cell, at) => fold(cell) !== names[at]));
  if (rows.length === 0) throw new Error(`${path} has no rows under its header`);
  for (const { cells, line } of rows) {
    if (cells.length < width || cells.slice(width).some(fold)) {
      throw new Error(`${path}: line ${line} has ${cells.length} fields, and the header ${width}`);
    }
  }
  const columns = new Map();
  names.forEach((name, at) => {
    if (columns.has(name)) throw new Error(`${path} has two columns named "${name}"`);
    if (name)
      columns.set(
        name,
        rows.map(({ cells }) => cells[at].trim()),
      );
  });
  return { columns, lines: rows.map(({ line }) => line), separator: header.separator };
}
