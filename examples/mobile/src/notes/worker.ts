// Holds the notes and their model. A command that changes them stores them before it answers.
import { goOn, serve } from "../link.ts";
import { readNotes } from "./importer.ts";
import { fromBytes, toBytes } from "./model-file.ts";
import { labelsOf, type Note, tidy } from "./notebook.ts";
import { SAMPLES } from "./samples.ts";
import { Sorter, type Suggestion } from "./sorter.ts";
import * as store from "./store.ts";
import { toCsv } from "./text-files.ts";

const REPORT_MILLISECONDS = 50;

export interface View {
  notes: (Note & { suggestion?: Suggestion })[];
  message: string;
}

let held: { notes: Note[]; sorter: Sorter } | undefined;

/** What could not be opened is never written over, unless the user erases it. */
function opened(): { notes: Note[]; sorter: Sorter } {
  if (!held) throw new Error("The stored notes could not be opened. Export the model, then erase.");
  return held;
}

function view(message: string): View {
  const { notes, sorter } = opened();
  const unfiled = notes.filter((note) => !note.label);
  const suggestions = new Map(sorter.suggest(unfiled).map((found, at) => [unfiled[at], found]));
  return { notes: notes.map((note) => ({ ...note, suggestion: suggestions.get(note) })), message };
}

async function saved(notes: Note[], sorter: Sorter, message: string): Promise<View> {
  if (held?.sorter !== sorter) held?.sorter.release();
  held = { notes, sorter };
  await store.write(toBytes(notes, sorter));
  return view(message);
}

/** With a new model, which keeps nothing of notes and labels that are gone. */
async function relearnt(notes: Note[], message: string): Promise<View> {
  const sorter = Sorter.blank();
  let reported = performance.now();
  for (const share of sorter.learn(notes)) {
    if (performance.now() - reported < REPORT_MILLISECONDS) continue;
    if (!(await goOn(share))) return saved(notes, sorter, `${message} Learning was stopped.`);
    reported = performance.now();
  }
  return saved(notes, sorter, message);
}

function counted(count: number): string {
  return count === 1 ? "1 note" : `${count} notes`;
}

const commands = {
  async open(): Promise<View> {
    await store.claim();
    const bytes = await store.read();
    if (!bytes) return relearnt(tidy(SAMPLES), "These are samples. Tap a suggestion to accept it.");
    held = fromBytes(bytes, "The stored model");
    return view(`${counted(held.notes.length)}, on this device only.`);
  },

  add(text: string): Promise<View> {
    const { notes, sorter } = opened();
    return saved(tidy([{ text }, ...notes]), sorter, "Added.");
  },

  /** An empty label unfiles the note. */
  file(text: string, label: string): Promise<View> | View {
    const { notes: before, sorter } = opened();
    // The others come first, so that a label keeps the spelling that it has.
    const others = before.filter((note) => note.text !== text);
    const note = tidy([...others, { text, label }]).at(-1)!;
    if (others.length === before.length) return view("That note is gone.");
    const notes = before.map((old) => (old.text === text ? note : old));
    if (!note.label) return relearnt(notes, "Unfiled.");
    const message = `Filed under ${note.label}.`;
    if (labelsOf(before).some((old) => !labelsOf(notes).includes(old)))
      return relearnt(notes, message);
    sorter.correct(note, notes);
    return saved(notes, sorter, message);
  },

  remove(text: string): Promise<View> {
    return relearnt(
      opened().notes.filter((note) => note.text !== text),
      "Deleted.",
    );
  },

  async import(file: File): Promise<View> {
    const before = opened().notes;
    const notes = tidy([...before, ...(await readNotes(file))]);
    const added = notes.splice(before.length);
    return relearnt([...added, ...notes], `Imported ${counted(added.length)}.`);
  },

  toggleSamples(): Promise<View> {
    const { notes } = opened();
    const own = notes.filter((note) => !note.isSample);
    if (own.length < notes.length) return relearnt(own, "Removed the samples.");
    return relearnt(tidy([...own, ...SAMPLES]), "Added the samples.");
  },

  relearn: (): Promise<View> => relearnt(opened().notes, "Learnt afresh."),
  erase: (): Promise<View> => relearnt([], "Erased the notes and the model."),
  exportNotes: (): File => new File([toCsv(opened().notes)], "notes.csv", { type: "text/csv" }),

  async exportModel(): Promise<File> {
    const bytes = held ? toBytes(held.notes, held.sorter) : await store.read();
    return new File(bytes ? [bytes] : [], "notes.safetensors");
  },
};

export type NotesCommands = typeof commands;
serve(commands);
