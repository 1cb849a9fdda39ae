// What the user can do to the notes. An edit gives new notes or throws a refusal, and stores nothing.
import { Refusal } from "../../shell/refusal.ts";
import {
  isToSort,
  type KeptNote,
  labelCounts,
  type Note,
  type Notes,
  ownNotes,
  speller,
  TO_SORT,
  withOnTop,
} from "./note.ts";
import { SAMPLES } from "./samples.ts";
import { findAlike } from "./search.ts";
import { counted, quoted, tidyLabel, tidyText } from "./text.ts";

/** The message also names the change beside Undo, so it must make sense by itself. */
export type Edit = (notes: Notes) => { notes: Notes; message: string };

function requireNote(notes: Notes, text: string): KeptNote {
  const note = notes.find((note) => note.text === text);
  if (!note) throw new Refusal("That note has been changed or deleted meanwhile.");
  return note;
}

function requireNewText(others: Notes, typed: string): string {
  const text = tidyText(typed);
  if (!text) throw new Refusal("The note is blank. Type something first.");
  const alike = findAlike(others, text);
  if (!alike) return text;
  throw new Refusal(`You already have this note, under ${quoted(alike.label ?? TO_SORT)}.`);
}

/** The label as `others` spell it, if they have it. */
function requireLabel(others: Notes, typed: string): string {
  if (labelCounts(others).has(typed)) return typed;
  const label = tidyLabel(typed);
  if (!label) throw new Refusal("A label cannot be blank. Type a name for it.");
  if (isToSort(label)) {
    throw new Refusal(`${quoted(TO_SORT)} holds the notes that have no label. Pick another name.`);
  }
  return speller(others)(label);
}

function relabelled(notes: Notes, isChosen: (note: KeptNote) => boolean, label?: string): Notes {
  return notes.map((note) => (isChosen(note) && note.label !== label ? { ...note, label } : note));
}

export function addNote(typed: string): Edit {
  return (notes) => {
    const text = requireNewText(notes, typed);
    return { notes: withOnTop([{ text }], notes), message: `Added ${quoted(text)}.` };
  };
}

/** A sample that is reworded becomes the user's own note. */
export function rewordNote(text: string, typed: string): Edit {
  return (notes) => {
    const old = requireNote(notes, text);
    if (tidyText(typed) === tidyText(text)) return { notes, message: "Nothing was changed." };
    const others = notes.filter((note) => note !== old);
    const reworded = { text: requireNewText(others, typed), label: old.label, rank: old.rank };
    return {
      notes: notes.map((note) => (note === old ? reworded : note)),
      message: `Saved ${quoted(reworded.text)}.`,
    };
  };
}

export function deleteNote(text: string): Edit {
  return (notes) => {
    const deleted = requireNote(notes, text);
    return { notes: notes.filter((note) => note !== deleted), message: `Deleted ${quoted(text)}.` };
  };
}

export function fileNote(text: string, typed: string): Edit {
  return (notes) => {
    const [filed, label] = [requireNote(notes, text), requireLabel(notes, typed)];
    return {
      notes: relabelled(notes, (note) => note === filed, label),
      message: `Filed under ${quoted(label)}: ${quoted(text)}.`,
    };
  };
}

export function unfileNote(text: string): Edit {
  return (notes) => {
    const unfiled = requireNote(notes, text);
    return {
      notes: relabelled(notes, (note) => note === unfiled),
      message: `Moved to ${quoted(TO_SORT)}: ${quoted(text)}.`,
    };
  };
}

/** Another label's name merges the two. */
export function renameLabel(label: string, typed: string): Edit {
  return (notes) => {
    const others = notes.filter((note) => note.label !== label);
    const name = requireLabel(others, typed);
    if (name === label) return { notes, message: "Nothing was changed." };
    return {
      notes: relabelled(notes, (note) => note.label === label, name),
      message: labelCounts(notes).has(name)
        ? `Merged ${quoted(label)} into ${quoted(name)}.`
        : `Renamed ${quoted(label)} to ${quoted(name)}.`,
    };
  };
}

export function removeLabel(label: string): Edit {
  return (notes) => ({
    notes: relabelled(notes, (note) => note.label === label),
    message: `Removed the label ${quoted(label)}. Its notes are under ${quoted(TO_SORT)}.`,
  });
}

export function replaceNotes(notes: readonly Note[]): Edit {
  return () => ({
    notes: withOnTop(notes, []),
    message: `Restored ${counted(notes.length, "note")}.`,
  });
}

export const addSamples: Edit = (notes) => {
  const spell = speller(notes);
  const added = SAMPLES.filter(({ text }) => !findAlike(notes, text)).map((sample) => ({
    ...sample,
    label: sample.label && spell(sample.label),
  }));
  return { notes: withOnTop(added, notes), message: `Added ${counted(added.length, "sample")}.` };
};

export const removeSamples: Edit = (notes) => {
  const own = ownNotes(notes);
  return { notes: own, message: `Removed ${counted(notes.length - own.length, "sample")}.` };
};
