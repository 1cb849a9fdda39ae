// Which of a table's cells are notes and labels: a first guess, which the user can change.
import { Refusal } from "../../shell/refusal.ts";
import { isToSort, MAX_LABELS, type Note } from "../book/note.ts";
import { SAMPLES } from "../book/samples.ts";
import { counted, fold, tidyText } from "../book/text.ts";
import { unguarded } from "./guard.ts";

export interface Row {
  cells: string[];
  /** Where it ends in the file, from 1. */
  line: number;
}

/** Places from 0, or `NONE`. The rows above the header are a title. */
export interface Layout {
  header: number;
  textColumn: number;
  labelColumn: number;
}

export const NONE = -1;
export const MAX_HEADER_ROWS = 20;
/** The name of an export's column that marks the samples, and the mark. */
export const SAMPLE = "sample";

// The likeliest come first.
const TEXT_NAMES = ["text", "note", "notes", "content", "body", "message", "memo", "description"];
const LABEL_NAMES = ["label", "labels", "category", "tag", "tags", "folder", "topic", "group"];

function namedColumn({ cells }: Row, names: string[]): number {
  const folded = cells.map(fold);
  return names.map((name) => folded.indexOf(name)).find((column) => column !== NONE) ?? NONE;
}

function filledCells({ cells }: Row): number {
  return cells.filter((cell) => cell.trim()).length;
}

function highest(places: number[], score: (place: number) => number): number {
  const scores = places.map(score);
  return places[scores.indexOf(Math.max(...scores))] ?? NONE;
}

/** How many of the two columns the row names. */
export function headerScore(row: Row): number {
  return [TEXT_NAMES, LABEL_NAMES].filter((names) => namedColumn(row, names) !== NONE).length;
}

/** The commonest number of cells among the rows that have several. */
export function usualWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows.map(({ cells }) => cells)) {
    if (length > 1) counts.set(length, (counts.get(length) ?? 0) + 1);
  }
  const widths = [...counts.keys()].sort((a, b) => a - b);
  return Math.max(
    1,
    highest(widths, (width) => counts.get(width)!),
  );
}

/** Whether the first row's one name is a label: others share it, or it says "notes" over labels. */
function startsWithLabel(rows: Row[]): boolean {
  const [first, ...others] = rows;
  const textColumn = namedColumn(first, TEXT_NAMES);
  const column = Math.max(textColumn, namedColumn(first, LABEL_NAMES));
  if (guessLayout(rows, NONE).labelColumn !== column) return false;
  const sharesName = ({ cells }: Row): boolean =>
    cells[column] === first.cells[column] && String(cells) !== String(first.cells);
  return column === textColumn || others.some(sharesName);
}

/** Without a known name there is no header, so that no note is taken for one. */
export function guessHeader(rows: Row[]): number {
  const top = rows.slice(0, MAX_HEADER_ROWS);
  const full = top.findIndex((row) => headerScore(row) === 2);
  if (full !== NONE) return full;
  // One name could be a note, a label or a title, so it counts only where the table starts.
  const start = Math.max(
    0,
    top.findIndex((row) => filledCells(row) > 1),
  );
  const isHeader = (place: number): boolean =>
    headerScore(top[place]) > 0 && !startsWithLabel(rows.slice(place));
  return [start, 0].find(isHeader) ?? NONE;
}

/** A title that the user picks in place of a header says nothing of the columns. */
export function widthOf(rows: Row[], header: number): number {
  const isTitle = (row: Row): boolean => filledCells(row) === 1 && headerScore(row) === 0;
  return header === NONE || isTitle(rows[header]) ? usualWidth(rows) : rows[header].cells.length;
}

/** Columns go by their names. Failing that, notes are long, and labels repeat. */
export function guessLayout(rows: Row[], header: number): Layout {
  const named = (names: string[]): number =>
    header === NONE ? NONE : namedColumn(rows[header], names);
  const columns = [...Array(widthOf(rows, header)).keys()];
  const values = columns.map((column) =>
    rows.slice(header + 1).flatMap(({ cells }) => cells[column]?.trim() || []),
  );
  const distinct = values.map((cells) => [...new Set(cells)]);
  const hasWords = (column: number): boolean => values[column].some((cell) => /\p{L}/u.test(cell));

  let [textColumn, labelColumn] = [named(TEXT_NAMES), named(LABEL_NAMES)];
  if (textColumn === NONE) {
    const others = columns.filter((column) => column !== labelColumn);
    const letters = (column: number): number =>
      distinct[column].join("").replace(/\P{L}+/gu, "").length;
    textColumn = Math.max(0, highest(others, letters));
  }
  if (labelColumn === NONE || labelColumn === textColumn) {
    const repeats = (column: number): boolean => distinct[column].length < values[column].length;
    const others = columns.filter(
      (column) =>
        column !== textColumn && hasWords(column) && (columns.length === 2 || repeats(column)),
    );
    labelColumn = highest(others, (column) => -distinct[column].length);
  }
  return { header, textColumn, labelColumn };
}

function requireFewLabels(notes: Note[]): void {
  const { size } = new Set(notes.flatMap(({ label = "" }) => fold(label) || []));
  if (size <= MAX_LABELS) return;
  throw new Refusal(
    `The labels column has ${counted(size, "different label")}, and the app holds ${MAX_LABELS}. ` +
      "Is it the right column?",
  );
}

/** `blanks` counts the rows that have other cells, but no note. */
export function notesOf(rows: Row[], layout: Layout): { notes: Note[]; blanks: number } {
  const { header, textColumn, labelColumn } = layout;
  if (textColumn === labelColumn) {
    throw new Refusal("The notes and the labels cannot be the same column.");
  }
  const width = widthOf(rows, header);
  const sampleColumn = header === NONE ? NONE : namedColumn(rows[header], [SAMPLE]);
  // Files that were joined together have their header several times.
  const isHeader = ({ cells }: Row): boolean =>
    header !== NONE && rows[header].cells.every((name, at) => fold(name) === fold(cells[at] ?? ""));
  const body = rows.slice(header + 1).filter((row) => width === 1 || !isHeader(row));

  const notes = body.flatMap(({ cells, line }) => {
    if (cells.slice(width).some(fold)) {
      throw new Refusal(
        `Line ${line} has more cells than there are columns. Put its note in quotation marks, ` +
          "or pick another separator or header.",
      );
    }
    const [text, label] = [textColumn, labelColumn].map((at) =>
      unguarded(tidyText(cells[at] ?? "")),
    );
    // As in the app, a sample that was reworded is the user's own.
    const isSample = cells[sampleColumn] === SAMPLE && SAMPLES.some((note) => note.text === text);
    return text ? { text, label: isToSort(label) ? "" : label, ...(isSample && { isSample }) } : [];
  });
  if (notes.length === 0) throw new Refusal("There are no notes in that column.");
  requireFewLabels(notes);
  return { notes, blanks: body.length - notes.length };
}
