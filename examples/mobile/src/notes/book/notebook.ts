// The notes as they are stored. A change is on disk before its promise resolves, can be undone, and
// is announced to the app's other windows.
import { createQueue } from "../../shell/queue.ts";
import type { Edit } from "./edits.ts";
import { type Note, type Notes, requireWithinLimits, withOnTop } from "./note.ts";
import * as store from "./store.ts";
import { counted } from "./text.ts";

const MAX_UNDO_STEPS = 100;

function without(notes: Notes, others: Notes): Notes {
  const excluded = new Set(others);
  return notes.filter((note) => !excluded.has(note));
}

/** The methods that change the notes give a message that says what was done. */
export class Notebook {
  #notes: Notes = [];
  #undoSteps: { notes: Notes; message: string }[] = [];
  readonly #inTurn = createQueue();
  readonly #windows = new BroadcastChannel("strewn-pocket");

  get notes(): Notes {
    return this.#notes;
  }

  get ownNotes(): Notes {
    return this.#notes.filter((note) => !note.isSample);
  }

  get canUndo(): boolean {
    return this.#undoSteps.length > 0;
  }

  /** Calls `listener` when another window may have changed the notes. */
  watchOtherWindows(listener: () => void): void {
    this.#windows.onmessage = listener;
    // A window that is closed at once stores its change, but never announces it.
    addEventListener("focus", listener);
    document.addEventListener("visibilitychange", () => document.hidden || listener());
  }

  /** Reads the stored notes, and tells whether they differ from those that it had. */
  reload(): Promise<boolean> {
    return this.#inTurn(async () => {
      const stored = await store.readNotes();
      if (JSON.stringify(stored) === JSON.stringify(this.#notes)) return false;
      this.#notes = stored;
      this.#undoSteps = [];
      return true;
    });
  }

  apply(edit: Edit): Promise<string> {
    return this.#inTurn(async () => {
      const before = this.#notes;
      const { notes, message } = edit(before);
      requireWithinLimits(notes);
      if (await this.#write(notes)) this.#remember(before, message);
      return message;
    });
  }

  undo(): Promise<string> {
    return this.#inTurn(async () => {
      const step = this.#undoSteps.at(-1);
      if (!step) return "There is nothing to undo.";
      await this.#write(step.notes);
      this.#undoSteps.pop();
      return `Undone: ${step.message}`;
    });
  }

  /** Replaces the notes and the model together. */
  restore(notes: readonly Note[], modelBytes: Uint8Array): Promise<string> {
    return this.#inTurn(async () => {
      const [before, message] = [this.#notes, `Restored ${counted(notes.length, "note")}.`];
      const restored = withOnTop(notes, []);
      await store.replaceAll(restored, modelBytes);
      this.#announce(restored);
      this.#remember(before, message);
      return message;
    });
  }

  erase(): Promise<string> {
    return this.#inTurn(async () => {
      await store.replaceAll([]);
      this.#announce([]);
      this.forgetUndoSteps();
      return "Erased everything.";
    });
  }

  forgetUndoSteps(): void {
    this.#undoSteps = [];
  }

  /** Tells whether there was anything to write. */
  async #write(notes: Notes): Promise<boolean> {
    const [put, deleted] = [without(notes, this.#notes), without(this.#notes, notes)];
    if (put.length + deleted.length === 0) return false;
    await store.writeNotes(put, deleted);
    this.#announce(notes);
    return true;
  }

  #announce(notes: Notes): void {
    this.#notes = notes;
    this.#windows.postMessage("changed");
  }

  #remember(notes: Notes, message: string): void {
    this.#undoSteps = [...this.#undoSteps, { notes, message }].slice(-MAX_UNDO_STEPS);
  }
}
