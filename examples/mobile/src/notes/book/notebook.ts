// The notes as they are stored. A change is on disk before its promise resolves, and is announced
// to the app's other windows.
import { createQueue } from "../../shell/queue.ts";
import { Refusal } from "../../shell/refusal.ts";
import { type Change, changeBetween, isEmpty } from "./change.ts";
import { type Edit, replaceNotes } from "./edits.ts";
import { type Command, erase, type History, historyOf, redo, undo, undoable } from "./history.ts";
import type { Note, Notes } from "./note.ts";
import * as store from "./store.ts";
import { dropLeftChanges, leaveChanges, writeLeftChanges } from "./unwritten.ts";

const BACKUP_LOCK = "strewn-pocket backup";

/** Refuses, since an erase that waited its turn would also take what was typed meanwhile. */
async function requireNoPendingBackup(): Promise<void> {
  const { held = [] } = await navigator.locks.query();
  if (!held.some(({ name }) => name === BACKUP_LOCK)) return;
  throw new Refusal("A backup is still being made. Try again once it is in your downloads.");
}

/** The methods that change the notes give a message that says what was done. */
export class Notebook {
  /** Whether changes that a closed page left could not be written yet. */
  hasUnwritten = false;

  #history = historyOf([]);
  /** The commands that are not on disk yet. The first may be on its way there. */
  readonly #waiting: Command[] = [];
  readonly #inTurn = createQueue();
  readonly #windows = new BroadcastChannel("strewn-pocket");

  constructor() {
    addEventListener("pagehide", () => this.#leaveUnwritten());
  }

  get history(): History {
    return this.#history;
  }

  get notes(): Notes {
    return this.#history.notes;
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
      const [left] = await Promise.allSettled([writeLeftChanges()]);
      this.hasUnwritten = left.status === "rejected";
      const stored = await store.readNotes();
      if (JSON.stringify(stored) === JSON.stringify(this.notes)) return false;
      this.#history = historyOf(stored);
      return true;
    });
  }

  apply(edit: Edit): Promise<string> {
    return this.#run(undoable(edit));
  }

  undo(): Promise<string> {
    return this.#run(undo);
  }

  redo(): Promise<string> {
    return this.#run(redo);
  }

  /** Gives `save` the notes as they are now. Until it ends, no window can erase or restore. */
  async backUp(save: (notes: Notes) => Promise<string>): Promise<string> {
    const notes = this.#inTurn(store.readNotes);
    return navigator.locks.request(BACKUP_LOCK, { mode: "shared" }, () => notes.then(save));
  }

  /** Replaces the notes and the model together. */
  async restore(notes: readonly Note[], modelBytes: Uint8Array): Promise<string> {
    await requireNoPendingBackup();
    return this.#run(undoable(replaceNotes(notes)), (change) =>
      store.writeChange(change, modelBytes),
    );
  }

  async erase(): Promise<string> {
    await requireNoPendingBackup();
    return this.#run(erase, async () => {
      await store.eraseAll();
      dropLeftChanges();
      this.hasUnwritten = false;
    });
  }

  forgetHistory(): void {
    this.#history = historyOf(this.notes);
  }

  #run(
    command: Command,
    write: (change: Change) => Promise<void> = store.writeChange,
  ): Promise<string> {
    this.#waiting.push(command);
    return this.#inTurn(async () => {
      try {
        const { history, message } = command(this.#history);
        await write(changeBetween(this.notes, history.notes));
        this.#history = history;
        this.#windows.postMessage("changed");
        return message;
      } finally {
        this.#waiting.shift();
      }
    });
  }

  /** Each command leaves a change of its own, since the first may yet reach the disk. */
  #leaveUnwritten(): void {
    let history = this.#history;
    const changes = this.#waiting.flatMap((command) => {
      try {
        const before = history.notes;
        ({ history } = command(history));
        return changeBetween(before, history.notes);
      } catch {
        // It would have been refused in its turn too.
        return [];
      }
    });
    if (!changes.every(isEmpty)) leaveChanges(changes);
  }
}
