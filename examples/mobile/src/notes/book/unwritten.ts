// A page that closes takes its unfinished database writes with it. Local storage is written at
// once, so such a change waits there for another window, or the next visit.
import { type Change, writeNotes } from "./store.ts";

const PREFIX = "strewn-pocket-unwritten ";

export function leaveChange(change: Change): void {
  localStorage.setItem(PREFIX + Date.now(), JSON.stringify(change));
}

/** Each has one try: at a later one it could overwrite what the user has done since. */
export async function writeLeftChanges(): Promise<void> {
  for (const key of Object.keys(localStorage).sort()) {
    const change = key.startsWith(PREFIX) && localStorage.getItem(key);
    if (change) await writeNotes(JSON.parse(change)).finally(() => localStorage.removeItem(key));
  }
}
