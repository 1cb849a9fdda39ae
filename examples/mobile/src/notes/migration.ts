// Version 0.1 kept the notes and the model as one backup file, in another database. That file is
// deleted only once its notes are stored here, so one that cannot be read stays as it is.
import { type IDBPDatabase, openDB } from "idb";

import { addSamples } from "./book/edits.ts";
import { addMissing } from "./book/merge.ts";
import { ownNotes } from "./book/note.ts";
import type { Notebook } from "./book/notebook.ts";
import { isFirstVisit } from "./book/store.ts";
import type { Learner } from "./model/learner.ts";

const [DATABASE, STORE, KEY] = ["keyval-store", "keyval", "strewn-pocket-notes"];

/** Gives nothing on a device that never had that version. */
async function withOldDatabase<T>(work: (old: IDBPDatabase) => Promise<T>): Promise<T | undefined> {
  if (!(await indexedDB.databases()).some(({ name }) => name === DATABASE)) return undefined;
  const old = await openDB(DATABASE);
  try {
    return old.objectStoreNames.contains(STORE) ? await work(old) : undefined;
  } finally {
    old.close();
  }
}

export function readOldFile(): Promise<Uint8Array<ArrayBuffer> | undefined> {
  return withOldDatabase((old) => old.get(STORE, KEY));
}

export function deleteOldFile(): Promise<void> {
  return withOldDatabase((old) => old.delete(STORE, KEY));
}

async function migrate(notebook: Notebook, learner: Learner, bytes: Uint8Array): Promise<void> {
  const { notes, modelBytes } = await learner.unpack(bytes);
  await notebook.reload();
  if (ownNotes(notebook.notes).length === 0) {
    await notebook.restore(notes, modelBytes);
  } else {
    // An earlier try failed, or a window with the old version was still open and wrote again.
    await notebook.apply(addMissing(ownNotes(notes)));
  }
  await deleteOldFile();
}

/**
 * Reads the notes and moves in the old file, or the samples on a first visit, in one window at a
 * time. It rejects if the notes cannot be read, and gives the `failure` if only the move fails.
 */
export async function openNotebook(
  notebook: Notebook,
  learner: Learner,
): Promise<{ failure?: unknown }> {
  return navigator.locks.request("strewn-pocket opening", async () => {
    await notebook.reload();
    try {
      const bytes = await readOldFile();
      if (bytes) await migrate(notebook, learner, bytes);
      else if (isFirstVisit() && notebook.notes.length === 0) await notebook.apply(addSamples);
      return {};
    } catch (failure) {
      return { failure };
    } finally {
      notebook.forgetHistory();
    }
  });
}
