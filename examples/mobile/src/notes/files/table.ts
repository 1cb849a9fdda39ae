// Reads a text or CSV file as rows of cells.
import { CsvError, type Options, parse } from "csv-parse/browser/esm/sync";

import { Refusal } from "../../shell/refusal.ts";
import { MAX_NOTES } from "../book/note.ts";
import { counted, quoted } from "../book/text.ts";
import { guessHeader, headerScore, MAX_HEADER_ROWS, NONE, type Row, usualWidth } from "./layout.ts";

/** With "none", each line is one cell, quotes and all. */
export type Separator = "," | ";" | "\t" | "|" | "none";

export interface Table {
  separator: Separator;
  /** Without the empty ones. */
  rows: Row[];
  /** A guess, as in a `Layout`. */
  header: number;
}

const MAX_MEGABYTES = 20;
// Far past what the app's notes can fill. They keep a wrong file from being parsed for long.
const MAX_LINES = 100_000;
const MAX_LINE_CHARACTERS = 100_000;
const MAX_COLUMNS = 100;
const SNIFFED_CHARACTERS = 30_000;
// The comma is last, since ordinary sentences have it too.
const SEPARATORS = ["\t", ";", "|", ","] as const;
const SEPARATOR_LINE = /^"?sep=([,;\t|])["\t ,;]*(?=\n)/i;
// A table that is copied from Markdown starts and ends with one.
const CODE_FENCES = /^```\w*(?=\n)|(?<=\n)```\s*$/g;
const OTHER_FORMATS = /\.(xls[xmb]?|ods|numbers|docx?|odt|pages|rtf|pdf|zip|jpe?g|png|heic)$/i;
const TOO_LONG = `The file is too long: the app holds ${counted(MAX_NOTES, "note")}.`;
const UNCLOSED = 'The file has a quotation mark (") that is never closed.';
const LENIENT: Options = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  skip_empty_lines: true,
  raw: true,
};

function decode(bytes: ArrayBuffer, encoding: string): string {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text.replace(/\r\n?/g, "\n");
  } catch {
    // The message below says more than the decoder's.
  }
  throw new Refusal(
    "The file is not text in this encoding. Pick another: Excel often uses Windows-1252 or UTF-16.",
  );
}

/** Without the empty rows at its end, of which a spreadsheet can write a million. */
function withinLimits(text: string): string {
  const lines = text.split("\n");
  const count = lines.findLastIndex((line) => /[^\s,;|]/.test(line)) + 1;
  if (count > MAX_LINES) throw new Refusal(TOO_LONG);
  const kept = lines.slice(0, count);
  const long = kept.findIndex((line) => line.length > MAX_LINE_CHARACTERS);
  if (long >= 0) throw new Refusal(`Line ${long + 1} is far too long for a note.`);
  return kept.join("\n");
}

/** A stray quotation mark joins lines up to the next one, into a cell that was not quoted so. */
function isRunaway(cell: string, raw: string): boolean {
  return cell.includes("\n") && !raw.includes(`"${cell.replaceAll('"', '""')}"`);
}

function rowsOf(text: string, separator: Separator, options: Options = {}): Row[] {
  const rows: Row[] = [];
  function add(cells: string[], line: number): undefined {
    if (cells.some((cell) => cell.trim())) rows.push({ cells, line });
    if (rows.length > MAX_NOTES + MAX_HEADER_ROWS) throw new Refusal(TOO_LONG);
  }
  if (separator === "none") text.split("\n").forEach((line, at) => add([line], at + 1));
  else {
    parse(text, {
      ...LENIENT,
      ...options,
      delimiter: separator,
      on_record(result: unknown, { lines }) {
        const { record, raw } = result as { record: string[]; raw: string };
        const runaway = record.find((cell) => isRunaway(cell, raw));
        if (runaway && !options.skip_records_with_error)
          throw new Refusal(`${UNCLOSED} See ${quoted(runaway)}.`);
        return add(record, lines);
      },
    });
  }
  return rows;
}

/** A header that is recognised counts most, and then that most rows split alike. */
function separatorScore(text: string, separator: Separator): number {
  const start = text.slice(0, SNIFFED_CHARACTERS);
  const rows = rowsOf(start, separator, { to: 2 * MAX_HEADER_ROWS, skip_records_with_error: true });
  const split = rows.filter(({ cells }) => cells.length > 1);
  const width = usualWidth(split);
  // Lines that only start with a tab are an indented list.
  const alike = split.filter(({ cells }) => cells.length === width && cells[0]).length;
  return Math.max(0, ...split.map(headerScore)) + (2 * alike >= rows.length ? alike / 100 : 0);
}

function guessSeparator(text: string, fileName: string): Separator {
  const isCsv = /\.[ct]sv$/i.test(fileName);
  // Excel names its tab-separated files .txt. Any other text file has a note on each line.
  const [best] = (isCsv ? SEPARATORS : SEPARATORS.slice(0, 1))
    .map((separator) => ({ separator, score: separatorScore(text, separator) }))
    .sort((a, b) => b.score - a.score);
  if (best.score > 0) return best.separator;
  return !isCsv ? "none" : /\.tsv$/i.test(fileName) ? "\t" : ",";
}

/** `encoding` is a label of `TextDecoder`'s. The separator is guessed unless it is given. */
export async function readTable(file: File, encoding: string, chosen?: Separator): Promise<Table> {
  if (OTHER_FORMATS.test(file.name)) {
    throw new Refusal("The app reads only CSV and plain text. Save the file as one of those.");
  }
  if (file.size > MAX_MEGABYTES * 1e6) throw new Refusal(`The file is over ${MAX_MEGABYTES} MB.`);
  const whole = withinLimits(decode(await file.arrayBuffer(), encoding));
  const text = whole.replace(SEPARATOR_LINE, "").replace(CODE_FENCES, "");
  const declared = SEPARATOR_LINE.exec(whole)?.[1] as Separator | undefined;
  const separator = chosen ?? declared ?? guessSeparator(text, file.name);
  try {
    const rows = rowsOf(text, separator);
    if (rows.length === 0) throw new Refusal("The file is empty.");
    if (rows.some(({ cells }) => cells.length > MAX_COLUMNS)) {
      throw new Refusal(`The file has over ${MAX_COLUMNS} columns.`);
    }
    return { separator, rows, header: separator === "none" ? NONE : guessHeader(rows) };
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    throw new Refusal(UNCLOSED, { cause });
  }
}
