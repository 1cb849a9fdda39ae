// Writes the notes as CSV.
import { stringify } from "csv-stringify/browser/esm/sync";

import type { Note } from "../book/note.ts";
import { guarded } from "./guard.ts";

export function toCsv(notes: readonly Note[]): string {
  const rows = notes.map(({ text, label = "" }) => [guarded(text), guarded(label)]);
  // The byte order mark tells Excel the encoding. Where it splits at another separator, quotes
  // keep it from starting a cell, and so a formula, inside a note.
  return stringify([["text", "label"], ...rows], { bom: true, quoted_match: /[;\t|\r]/ });
}
