// One value in the browser's database, which one window at a time may use.
import { get, set } from "idb-keyval";

const KEY = "strewn-pocket-notes";

/** Waits until no other window has the store, and then keeps it. */
export function claim(): Promise<void> {
  return new Promise(
    (resolve) => void navigator.locks.request(KEY, () => new Promise(() => resolve())),
  );
}

export function read(): Promise<Uint8Array<ArrayBuffer> | undefined> {
  return get(KEY);
}

export async function write(bytes: Uint8Array): Promise<void> {
  await set(KEY, bytes).catch((cause) => {
    throw new Error(`Not saved on this device (${cause.name}). Export your notes to keep them.`, {
      cause,
    });
  });
}
