// Joins the notes of a file to those in the notebook.
import type { Edit } from "./edits.ts";
import { type Note, type Notes, speller, withOnTop } from "./note.ts";
import { counted, tidyLabel, tidyText } from "./text.ts";

/** What the file does to a note that the notebook has under another label. */
export interface Overrides {
  /** If the file gives the note a label, it gets that one. */
  relabel: boolean;
  /** If the file gives it none, it loses its own. */
  unfile: boolean;
}

export interface Merged {
  notes: Notes;
  added: number;
  /** Notes that the notebook has already. */
  known: number;
  /** Of those, the ones whose label changes. */
  changed: number;
  /** Of those again, the ones that each override is for, whether or not it was chosen. */
  conflicts: Record<keyof Overrides, number>;
  /** Later copies of a text in the file. The first label that it has there counts. */
  repeats: number;
}

function byText(incoming: readonly Note[]): Map<string, Note> {
  const notes = new Map<string, Note>();
  for (const note of incoming) {
    const text = tidyText(note.text);
    if (!text || notes.get(text)?.label) continue;
    notes.set(text, { ...note, text, label: tidyLabel(note.label ?? "") || undefined });
  }
  return notes;
}

export function merge(notes: Notes, incoming: readonly Note[], overrides: Overrides): Merged {
  const spell = speller(notes);
  const fresh = byText(incoming);
  const repeats = incoming.length - fresh.size;
  const conflicts = { relabel: 0, unfile: 0 };
  let [known, changed] = [0, 0];

  const updated = notes.map((note) => {
    const match = fresh.get(tidyText(note.text));
    if (!match) return note;
    fresh.delete(match.text);
    known++;
    const label = match.label && spell(match.label);
    if (label === note.label) return note;
    if (note.label) {
      const conflict = label ? "relabel" : "unfile";
      conflicts[conflict]++;
      if (!overrides[conflict]) return note;
    }
    changed++;
    return { ...note, label };
  });
  const added = [...fresh.values()].map((note) => ({
    ...note,
    label: note.label && spell(note.label),
  }));
  return {
    notes: withOnTop(added, updated),
    added: added.length,
    known,
    changed,
    conflicts,
    repeats,
  };
}

export function importNotes(incoming: readonly Note[], overrides: Overrides): Edit {
  return (before) => {
    const { notes, added, changed } = merge(before, incoming, overrides);
    const relabelled = changed ? ` Changed the label of ${counted(changed, "note")}.` : "";
    return { notes, message: `Imported ${counted(added, "new note")}.${relabelled}` };
  };
}
