// Version 0.1 kept the notes and the model as one backup file, in another database. That file is
// deleted only once its notes are stored here, so one that cannot be read stays as it is.
import { type IDBPDatabase, openDB } from "idb";

import { importNotes } from "./book/merge.ts";
import type { Notebook } from "./book/notebook.ts";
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

export async function migrate(notebook: Notebook, learner: Learner): Promise<void> {
  const bytes = await readOldFile();
  if (!bytes) return;
  const { notes, modelBytes } = await learner.unpack(bytes);
  if (notebook.ownNotes.length === 0) {
    await notebook.restore(notes, modelBytes);
  } else {
    // An earlier try failed, or a window with the old version was still open and wrote again.
    const own = notes.filter((note) => !note.isSample);
    await notebook.apply(importNotes(own, { relabel: false, unfile: false }));
  }
  notebook.forgetUndoSteps();
  await deleteOldFile();
}
