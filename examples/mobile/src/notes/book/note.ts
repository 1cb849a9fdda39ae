// What a note is, and the limits that the notes keep.
import { Refusal } from "../../shell/refusal.ts";
import { counted, fold, isLongerThan, quoted } from "./text.ts";

export interface Note {
  /** No two notes have the same, so it is also the note's key. */
  readonly text: string;
  readonly label?: string;
  readonly isSample?: boolean;
}

/** A note in the notebook, where the highest rank comes first. */
export interface KeptNote extends Note {
  readonly rank: number;
}

export type Notes = readonly KeptNote[];

/** The screen's name for the notes that have no label. */
export const TO_SORT = "To sort";
export const MAX_NOTES = 5000;
export const MAX_LABELS = 200;
const MAX_NOTE_CHARACTERS = 1000;
const MAX_LABEL_CHARACTERS = 60;

export function isToSort(label: string): boolean {
  return fold(label) === fold(TO_SORT);
}

export function ownNotes<T extends Note>(notes: readonly T[]): T[] {
  return notes.filter((note) => !note.isSample);
}

export function hasSamples(notes: readonly Note[]): boolean {
  return notes.some((note) => note.isSample);
}

export function ranked(notes: Notes): Notes {
  return notes.toSorted((a, b) => b.rank - a.rank);
}

/** Each label's number of notes. */
export function labelCounts(notes: readonly Note[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { label } of notes) if (label) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

export function labelsOf(notes: readonly Note[]): string[] {
  return [...labelCounts(notes).keys()].sort(new Intl.Collator([], { numeric: true }).compare);
}

/** Gives a function that spells a label as these notes do, or else as it first met it. */
export function speller(notes: readonly Note[]): (label: string) => string {
  const labels = labelCounts(notes);
  const spellings = new Map([...labels.keys()].map((label) => [fold(label), label]));
  return (label) => {
    if (labels.has(label)) return label;
    const folded = fold(label);
    if (!spellings.has(folded)) spellings.set(folded, label);
    return spellings.get(folded)!;
  };
}

export function withOnTop(added: readonly Note[], notes: Notes): Notes {
  const top = (notes[0]?.rank ?? 0) + added.length;
  return [...added.map((note, place) => ({ ...note, rank: top - place })), ...notes];
}

function requireShort(text: string, kind: string, limit: number): void {
  if (!isLongerThan(text, limit)) return;
  throw new Refusal(`The ${kind} ${quoted(text)} has over ${counted(limit, "character")}.`);
}

function requireFew(count: number, kind: string, limit: number): void {
  if (count <= limit) return;
  throw new Refusal(
    `That would make ${counted(count, kind)}. The app holds ${counted(limit, kind)}.`,
  );
}

export function requireWithinLimits(notes: readonly Note[]): void {
  const labels = labelCounts(notes);
  requireFew(notes.length, "note", MAX_NOTES);
  requireFew(labels.size, "label", MAX_LABELS);
  for (const { text } of notes) requireShort(text, "note", MAX_NOTE_CHARACTERS);
  for (const label of labels.keys()) requireShort(label, "label", MAX_LABEL_CHARACTERS);
}
