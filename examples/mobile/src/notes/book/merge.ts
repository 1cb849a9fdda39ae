// Joins the notes of a file to those in the notebook.
import { Refusal } from "../../shell/refusal.ts";
import type { Edit } from "./edits.ts";
import { type Note, type Notes, speller, withOnTop } from "./note.ts";
import { counted, fold, tidyLabel, tidyText } from "./text.ts";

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

/**
 * The file's notes, each under the text that the notebook has for it, or else under its own. A file
 * or a backup can leave the notebook with several that are alike, so an exact match comes first.
 */
function byText(notes: Notes, incoming: readonly Note[]): Map<string, Note> {
  const exact = new Set(notes.map(({ text }) => text));
  const alike = new Map(notes.map(({ text }) => [fold(text), text]));
  const matches = new Map<string, Note>();
  for (const note of incoming) {
    const typed = tidyText(note.text);
    if (!typed) continue;
    const text = exact.has(typed) ? typed : (alike.get(fold(typed)) ?? typed);
    if (matches.get(text)?.label) continue;
    matches.set(text, { ...note, text, label: tidyLabel(note.label ?? "") || undefined });
  }
  return matches;
}

function join(
  notes: Notes,
  fresh: Map<string, Note>,
  overrides: Partial<Overrides>,
): Omit<Merged, "repeats"> {
  const spell = speller(notes);
  const conflicts = { relabel: 0, unfile: 0 };
  let [known, changed] = [0, 0];

  const updated = notes.map((note) => {
    const match = fresh.get(note.text);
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
  return { notes: withOnTop(added, updated), added: added.length, known, changed, conflicts };
}

export function merge(notes: Notes, incoming: readonly Note[], overrides: Overrides): Merged {
  const fresh = byText(notes, incoming);
  const repeats = incoming.length - fresh.size;
  return { ...join(notes, fresh, overrides), repeats };
}

function imported({ notes, added, changed }: Omit<Merged, "repeats">): ReturnType<Edit> {
  const relabelled = changed ? ` Changed the label of ${counted(changed, "note")}.` : "";
  return { notes, message: `Imported ${counted(added, "new note")}.${relabelled}` };
}

/** Does what the preview showed for the notes `previewed`, or else nothing. */
export function importNotes(previewed: Notes, merged: Merged): Edit {
  return (notes) => {
    if (notes === previewed) return imported(merged);
    throw new Refusal("Your notes have just changed. Check the preview, and try again.");
  };
}

/** Adds a backup's notes letter for letter, however alike they are, and overrides no label. */
export function addMissing(backup: readonly Note[]): Edit {
  return (notes) => imported(join(notes, new Map(backup.map((note) => [note.text, note])), {}));
}
