// Notes as plain text and CSV files.
import { parse } from "csv-parse/browser/esm/sync";
import { stringify } from "csv-stringify/browser/esm/sync";

import { fold, type Note } from "./notebook.ts";

const TEXT_NAMES = ["text", "note", "notes"];
const LABEL_NAMES = ["label", "category", "tag"];
const MOST_TITLE_ROWS = 20;
const LINE_ENDS = ["\r\n", "\n", "\r"];

function rowsOf(text: string, delimiter: string, firstOnly: boolean): string[][] {
  const few = firstOnly ? { to: MOST_TITLE_ROWS, skip_records_with_error: true } : {};
  const lenient = { relax_column_count: true, relax_quotes: true, ltrim: true };
  return parse(text, { delimiter, record_delimiter: LINE_ENDS, ...lenient, ...few });
}

function column(header: string[], names: string[]): number {
  return header.findIndex((cell) => names.includes(fold(cell)));
}

/** The first row that names both columns, or else the text's: a title can be "Notes" too. */
function findHeader(text: string): { delimiter: string; cells: string[]; place: number } {
  const [header] = [",", ";", "\t", "|"]
    .flatMap((delimiter) =>
      rowsOf(text, delimiter, true).map((cells, place) => ({ delimiter, cells, place })),
    )
    .filter(({ cells }) => column(cells, TEXT_NAMES) >= 0)
    .sort(
      (a, b) =>
        Math.sign(column(b.cells, LABEL_NAMES) + 1) - Math.sign(column(a.cells, LABEL_NAMES) + 1),
    );
  if (!header) throw new Error("it has no header row with a column “text”");
  return header;
}

/** Undoes the guard that keeps a spreadsheet from running a cell as a formula. */
function unguarded(cell = ""): string {
  return cell.replace(/^'(?=[=+\-@＝＋－＠])/, "");
}

export function fromCsv(text: string): Note[] {
  const { delimiter, cells: header, place } = findHeader(text);
  const [textAt, labelAt] = [column(header, TEXT_NAMES), column(header, LABEL_NAMES)];
  return rowsOf(text, delimiter, false).flatMap((cells, row) => {
    if (row <= place || fold(cells.join()) === fold(header.join())) return [];
    if (cells.slice(header.length).some(fold)) {
      throw new Error(`row ${row + 1} has more cells than the header; put its text in quotes`);
    }
    return { text: unguarded(cells[textAt]), label: unguarded(cells[labelAt]) };
  });
}

export function fromLines(text: string): Note[] {
  return text.split(/[\r\n]+/).map((line) => ({ text: line }));
}

export function toCsv(notes: Note[]): string {
  return stringify(notes, {
    columns: ["text", "label"],
    header: true,
    bom: true,
    escape_formulas: true,
  });
}
