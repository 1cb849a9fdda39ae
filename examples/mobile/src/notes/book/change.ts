// The difference between two versions of the notes, which is what gets written.
import { type Notes, ranked } from "./note.ts";

/** A note that is altered is in both lists. */
export interface Change {
  put: Notes;
  deleted: Notes;
}

function without(notes: Notes, others: Notes): Notes {
  const excluded = new Set(others);
  return notes.filter((note) => !excluded.has(note));
}

export function changeBetween(before: Notes, after: Notes): Change {
  return { put: without(after, before), deleted: without(before, after) };
}

export function isEmpty({ put, deleted }: Change): boolean {
  return put.length + deleted.length === 0;
}

/** Whether a note that was filed is gone, or has lost its label. */
export function losesFiledNote({ put, deleted }: Change): boolean {
  const filed = new Set(put.filter(({ label }) => label).map(({ text }) => text));
  return deleted.some(({ text, label }) => label && !filed.has(text));
}

/** Makes an earlier change to the notes, but for those that have been changed since. */
export function replay(notes: Notes, { put, deleted }: Change): Notes {
  const [now, before, after] = [notes, deleted, put].map(
    (list) => new Map(list.map((note) => [note.text, note])),
  );
  for (const text of new Set([...before.keys(), ...after.keys()])) {
    if (JSON.stringify(now.get(text)) !== JSON.stringify(before.get(text))) continue;
    const note = after.get(text);
    if (note) now.set(text, note);
    else now.delete(text);
  }
  return ranked([...now.values()]);
}
