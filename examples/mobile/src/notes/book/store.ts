// The browser's database. Each note is a record, so a change writes only the notes that it touches,
// and a window that is behind cannot write over the others. The model is stored apart from them.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";

import { Refusal } from "../../shell/refusal.ts";
import { type KeptNote, type Notes, withOnTop } from "./note.ts";
import { SAMPLES } from "./samples.ts";

/** Changes whenever the stored model does, so that nobody need read the model to find out. */
export type Stamp = number | undefined;

export interface Change {
  put: Notes;
  deleted: Notes;
}

interface Schema extends DBSchema {
  notes: { key: string; value: KeptNote };
  model: { key: "bytes" | "stamp"; value: Uint8Array | Stamp };
}

// A write has reached the disk when it ends.
const DURABLE = { durability: "strict" } as const;

let opened: Promise<IDBPDatabase<Schema>> | undefined;

function open(): Promise<IDBPDatabase<Schema>> {
  return openDB<Schema>("strewn-pocket", 1, {
    upgrade(database) {
      database.createObjectStore("model");
      const notes = database.createObjectStore("notes", { keyPath: "text" });
      for (const sample of withOnTop(SAMPLES, [])) void notes.put(sample);
    },
  });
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

function ranked(notes: KeptNote[]): Notes {
  return notes.sort((a, b) => b.rank - a.rank);
}

export function readNotes(): Promise<Notes> {
  return withDatabase(async (database) => ranked(await database.getAll("notes")));
}

export function writeNotes({ put, deleted }: Change): Promise<void> {
  return withDatabase((database) => {
    const transaction = database.transaction("notes", "readwrite", DURABLE);
    return commit(transaction, [
      ...deleted.map(({ text }) => transaction.store.delete(text)),
      ...put.map((note) => transaction.store.put(note)),
    ]);
  });
}

export function replaceAll(notes: Notes, modelBytes?: Uint8Array): Promise<void> {
  return withDatabase((database) => {
    const transaction = database.transaction(["notes", "model"], "readwrite", DURABLE);
    const [records, model] = [transaction.objectStore("notes"), transaction.objectStore("model")];
    return commit(transaction, [
      records.clear(),
      ...notes.map((note) => records.put(note)),
      model.put(modelBytes, "bytes"),
      model.put(Math.random(), "stamp"),
    ]);
  });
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
