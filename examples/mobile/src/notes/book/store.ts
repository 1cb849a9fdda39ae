// The browser's database. Each note is a record, so a change writes only the notes that it touches,
// and a window that is behind cannot write over the others. The model is stored apart from them.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";

import { Refusal } from "../../shell/refusal.ts";
import { type Change, isEmpty, losesFiledNote } from "./change.ts";
import { type KeptNote, type Notes, ranked } from "./note.ts";

/** Changes whenever a model is stored, so that nobody need read the model to find out. */
export type Stamp = number | undefined;

interface Schema extends DBSchema {
  notes: { key: string; value: KeptNote };
  model: { key: "bytes" | "stamp"; value: Uint8Array | Stamp };
}

// A write has reached the disk when it ends.
const DURABLE = { durability: "strict" } as const;

let opened: Promise<IDBPDatabase<Schema>> | undefined;
let isNew = false;

/** It writes no record, so that it opens on a full device. */
function open(): Promise<IDBPDatabase<Schema>> {
  return openDB<Schema>("strewn-pocket", 1, {
    upgrade(database) {
      database.createObjectStore("model");
      database.createObjectStore("notes", { keyPath: "text" });
      isNew = true;
    },
  });
}

/** Whether this page made the database. */
export function isFirstVisit(): boolean {
  return isNew;
}

async function withDatabase<T>(work: (database: IDBPDatabase<Schema>) => Promise<T>): Promise<T> {
  try {
    return await work(await (opened ??= open()));
  } catch (cause) {
    // The browser may have closed the connection, so the next call makes another.
    opened = undefined;
    throw new Refusal(
      (cause as Error | null)?.name === "QuotaExceededError"
        ? "Not saved: this device has no room left. Free some space, and try again."
        : "The browser does not let the app keep notes. Allow this site to store data, and try again.",
      { cause },
    );
  }
}

/** Commits without waiting for the requests, which saves a round trip. */
async function commit(
  transaction: { commit(): void; done: Promise<void> },
  requests: Promise<unknown>[],
): Promise<void> {
  const ended = Promise.all([transaction.done, ...requests]);
  transaction.commit();
  await ended;
}

export function readNotes(): Promise<Notes> {
  return withDatabase(async (database) => ranked(await database.getAll("notes")));
}

/**
 * `modelBytes` replace the stored model. Without them, a model that holds the text of a note that
 * goes is deleted with it, since there may be no room or no time to store the next.
 */
export async function writeChange(change: Change, modelBytes?: Uint8Array): Promise<void> {
  if (isEmpty(change) && !modelBytes) return;
  await withDatabase((database) => {
    const transaction = database.transaction(["notes", "model"], "readwrite", DURABLE);
    const [records, model] = [transaction.objectStore("notes"), transaction.objectStore("model")];
    return commit(transaction, [
      ...change.deleted.map(({ text }) => records.delete(text)),
      ...change.put.map((note) => records.put(note)),
      ...(losesFiledNote(change) ? [model.delete("bytes")] : []),
      ...(modelBytes ? [model.put(modelBytes, "bytes"), model.put(Math.random(), "stamp")] : []),
    ]);
  });
}

/** It needs no room: a full device refuses only a transaction that puts something. */
export function eraseAll(): Promise<void> {
  return withDatabase(async (database) => {
    const transaction = database.transaction(["notes", "model"], "readwrite", DURABLE);
    const [records, model] = [transaction.objectStore("notes"), transaction.objectStore("model")];
    await Promise.all([
      commit(transaction, [records.clear(), model.clear()]),
      // Stops a learner that is at its first model, and so has no stamp to miss.
      database.put("model", Math.random(), "stamp").catch(console.warn),
    ]);
  });
}

export function deleteModel(): Promise<void> {
  return withDatabase((database) => database.delete("model", "bytes"));
}

export function readStamp(): Promise<Stamp> {
  return withDatabase((database) => database.get("model", "stamp") as Promise<Stamp>);
}

/** The notes and the model at one moment. The model's bytes are left out if its stamp is `known`. */
export function readAll(known: Stamp): Promise<{ notes: Notes; stamp: Stamp; bytes?: Uint8Array }> {
  return withDatabase(async (database) => {
    const transaction = database.transaction(["notes", "model"]);
    const model = transaction.objectStore("model");
    const stamp = (await model.get("stamp")) as Stamp;
    const bytes = stamp === known ? undefined : ((await model.get("bytes")) as Uint8Array);
    return { notes: ranked(await transaction.objectStore("notes").getAll()), stamp, bytes };
  });
}

/**
 * Writes the model only if the stored one still has the stamp `known`, so that a slow learner never
 * undoes an erase or a restore. Gives the stamp that now belongs to these bytes.
 */
export function writeModel(bytes: Uint8Array, known: Stamp): Promise<Stamp> {
  return withDatabase(async (database) => {
    const transaction = database.transaction("model", "readwrite");
    const { store } = transaction;
    if ((await store.get("stamp")) !== known) return known;
    const stamp = Math.random();
    await commit(transaction, [store.put(bytes, "bytes"), store.put(stamp, "stamp")]);
    return stamp;
  });
}
