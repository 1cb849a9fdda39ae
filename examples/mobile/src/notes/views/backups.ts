// Saving and restoring a backup.
import { currentDialog, goTo } from "../../shell/navigation.ts";
import { download } from "../../shell/page.ts";
import { Refusal } from "../../shell/refusal.ts";
import { addMissing } from "../book/merge.ts";
import { ownNotes } from "../book/note.ts";
import { counted } from "../book/text.ts";
import type { Session } from "../session.ts";
import { say, warn } from "./messages.ts";
import { ask } from "./question.ts";

const MAX_MEGABYTES = 100;

/** Version 0.1 gave its backups the second ending. */
export function isBackup(file: File): boolean {
  return /\.(backup|safetensors)$/i.test(file.name);
}

/** Such as pocket-notes-2026-03-09, by the device's own clock. */
export function datedName(): string {
  // Sweden writes dates as ISO 8601 does.
  return `pocket-notes-${new Date().toLocaleDateString("sv")}`;
}

export function downloadBackup(bytes: Uint8Array<ArrayBuffer>): string {
  download(`${datedName()}.backup`, bytes, "application/octet-stream");
  return "The backup is in your downloads.";
}

export function saveBackup(session: Session): void {
  currentDialog()?.close();
  say("Making the backup…");
  const { notebook, learner } = session;
  void session.act(() => notebook.backUp((notes) => learner.backUp(notes).then(downloadBackup)));
}

async function restore(session: Session, file: File): Promise<void> {
  const { notebook, learner } = session;
  if (file.size > MAX_MEGABYTES * 1e6) throw new Refusal(`The file is over ${MAX_MEGABYTES} MB.`);
  const { notes, modelBytes } = await learner.unpack(new Uint8Array(await file.arrayBuffer()));

  async function replace(): Promise<void> {
    if (await session.act(() => notebook.restore(notes, modelBytes))) goTo({ screen: "notes" });
  }
  const add = (): void => void session.change(addMissing(notes));

  if (ownNotes(notebook.notes).length === 0) return replace();
  ask(
    "Restore this backup?",
    `It has ${counted(notes.length, "note")}, and this device has ${counted(notebook.notes.length, "note")}.`,
    [
      { name: "Add the missing notes to mine", onclick: add },
      { name: "Replace all my notes", isDanger: true, onclick: replace },
    ],
  );
}

export function restoreBackup(session: Session, file: File): void {
  restore(session, file).catch((error) => warn(error, "Nothing was changed."));
}
