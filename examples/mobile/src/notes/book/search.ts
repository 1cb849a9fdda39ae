// Finding notes by their words.
import type { Note } from "./note.ts";
import { fold } from "./text.ts";

/** Works out a note's value once. Notes never change: an edit makes a new one. */
function remembered(work: (note: Note) => string): (note: Note) => string {
  const values = new WeakMap<Note, string>();
  return (note) => {
    if (!values.has(note)) values.set(note, work(note));
    return values.get(note)!;
  };
}

/** Also without accents or wide forms, and with the apostrophe that phone keyboards curl made straight. */
function loose(text: string): string {
  const bare = fold(text)
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
  return bare.toLowerCase().normalize("NFC").replaceAll("’", "'");
}

const foldedText = remembered(({ text }) => fold(text));
const searchedText = remembered(({ text, label = "" }) => loose(`${text} ${label}`));

/** A note that differs from `text` at most in letter case and spacing. */
export function findAlike<T extends Note>(notes: readonly T[], text: string): T | undefined {
  const folded = fold(text);
  return notes.find((note) => foldedText(note) === folded);
}

/** The notes whose text and label hold every word of the query. */
export function search<T extends Note>(notes: readonly T[], query: string): T[] {
  const words = [...new Set(loose(query).split(" "))];
  return notes.filter((note) => words.every((word) => searchedText(note).includes(word)));
}
