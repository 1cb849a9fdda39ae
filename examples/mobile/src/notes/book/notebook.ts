// The notes as they are stored. A change is on disk before its promise resolves, can be undone, and
// is announced to the app's other windows.
import { createQueue } from "../../shell/queue.ts";
import type { Edit } from "./edits.ts";
import { type Note, type Notes, requireWithinLimits, withOnTop } from "./note.ts";
import * as store from "./store.ts";
import { counted } from "./text.ts";
import { leaveChange, writeLeftChanges } from "./unwritten.ts";

const MAX_UNDO_STEPS = 100;

function without(notes: Notes, others: Notes): Notes {
  const excluded = new Set(others);
  return notes.filter((note) => !excluded.has(note));
}

function changeBetween(before: Notes, after: Notes): store.Change | undefined {
  const [put, deleted] = [without(after, before), without(before, after)];
  return put.length + deleted.length > 0 ? { put, deleted } : undefined;
}

function checked(edit: Edit, notes: Notes): ReturnType<Edit> {
  const result = edit(notes);
  requireWithinLimits(result.notes);
  return result;
}

/** The methods that change the notes give a message that says what was done. */
export class Notebook {
  #notes: Notes = [];
  #undoSteps: { notes: Notes; message: string }[] = [];
  /** The notes that are on their way to the disk, and the edits that wait for them. */
  #writing: Notes | undefined;
  readonly #waiting: Edit[] = [];
  readonly #inTurn = createQueue();
  readonly #windows = new BroadcastChannel("strewn-pocket");

  constructor() {
    addEventListener("pagehide", () => this.#leaveUnwritten());
  }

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
    // A window that closes at once announces nothing, but may leave a change in local storage.
    addEventListener("storage", listener);
    addEventListener("focus", listener);
    document.addEventListener("visibilitychange", () => document.hidden || listener());
  }

  /** Reads the stored notes, and tells whether they differ from those that it had. */
  reload(): Promise<boolean> {
    return this.#inTurn(async () => {
      await writeLeftChanges().catch(console.warn);
      const stored = await store.readNotes();
      if (JSON.stringify(stored) === JSON.stringify(this.#notes)) return false;
      this.#notes = stored;
      this.#undoSteps = [];
      return true;
    });
  }

  apply(edit: Edit): Promise<string> {
    this.#waiting.push(edit);
    return this.#inTurn(async () => {
      this.#waiting.shift();
      const before = this.#notes;
      const { notes, message } = checked(edit, before);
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
    const change = changeBetween(this.#notes, notes);
    if (!change) return false;
    this.#writing = notes;
    await store.writeNotes(change).finally(() => (this.#writing = undefined));
    this.#announce(notes);
    return true;
  }

  #leaveUnwritten(): void {
    let notes = this.#writing ?? this.#notes;
    for (const edit of this.#waiting) {
      try {
        ({ notes } = checked(edit, notes));
      } catch {
        // It would have been refused in its turn too.
      }
    }
    const change = changeBetween(this.#notes, notes);
    if (change) leaveChange(change);
  }

  #announce(notes: Notes): void {
    this.#notes = notes;
    this.#windows.postMessage("changed");
  }

  #remember(notes: Notes, message: string): void {
    this.#undoSteps = [...this.#undoSteps, { notes, message }].slice(-MAX_UNDO_STEPS);
  }
}
