// A page that closes takes its unfinished database writes with it. Local storage is written at
// once, so such changes wait there for another window, or the next visit.
import { type Change, changeBetween, replay } from "./change.ts";
import { readNotes, writeChange } from "./store.ts";

const PREFIX = "strewn-pocket-unwritten ";

function keys(): string[] {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .sort();
}

export function leaveChanges(changes: Change[]): void {
  localStorage.setItem(`${PREFIX}${Date.now()} ${Math.random()}`, JSON.stringify(changes));
}

export function hasLeftChanges(): boolean {
  return keys().length > 0;
}

export function dropLeftChanges(dropped = keys()): void {
  for (const key of dropped) localStorage.removeItem(key);
}

/** If the write fails, they go on waiting. */
export async function writeLeftChanges(): Promise<void> {
  if (!hasLeftChanges()) return;
  const stored = await readNotes();
  const left = keys();
  const changes = left.flatMap((key): Change[] => JSON.parse(localStorage.getItem(key) ?? "[]"));
  await writeChange(changeBetween(stored, changes.reduce(replay, stored)));
  dropLeftChanges(left);
}
