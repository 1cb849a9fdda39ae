// Writes the notes as CSV.
import { stringify } from "csv-stringify/browser/esm/sync";

import { hasSamples, type Note } from "../book/note.ts";
import { guarded } from "./guard.ts";
import { SAMPLE } from "./layout.ts";

export function toCsv(notes: readonly Note[]): string {
  const rows = [
    ["text", "label", SAMPLE],
    ...notes.map(({ text, label = "", isSample }) => [
      guarded(text),
      guarded(label),
      isSample ? SAMPLE : "",
    ]),
  ];
  const cells = hasSamples(notes) ? rows : rows.map((row) => row.slice(0, -1));
  // The byte order mark tells Excel the encoding. Where it splits at another separator, quotes
  // keep it from starting a cell, and so a formula, inside a note.
  return stringify(cells, { bom: true, quoted_match: /[;\t|\r]/ });
}
