// Notes and the model that has learnt them, as one safetensors file. With all the notes it is a
// backup, and with the filed ones it is the stored model.
import * as sw from "strewn";

import { Refusal } from "../../shell/refusal.ts";
import { type Note, requireWithinLimits } from "../book/note.ts";
import { Sorter } from "./sorter.ts";
import { TERM_TABLE_FORMAT } from "./term-table.ts";

/** SHA-256 of the notes with the labels, and of each tensor. A term table's key map has its own. */
async function checksumOf(archive: sw.Archive): Promise<string> {
  const { format, notes, labels } = archive.metadata();
  const names = format === TERM_TABLE_FORMAT ? ["table"] : archive.names();
  const tensors = sw.scope(() => names.map((name) => archive.tensor(name).toArray()));
  const digests = [new TextEncoder().encode(notes + labels), ...tensors].map(async (part) => {
    const digest = await crypto.subtle.digest("SHA-256", part as BufferSource);
    return btoa(String.fromCharCode(...new Uint8Array(digest)));
  });
  return (await Promise.all(digests)).join(" ");
}

function isNote({ text, label = "", isSample = false }: Note): boolean {
  return typeof text === "string" && typeof label === "string" && typeof isSample === "boolean";
}

function bare({ text, label, isSample }: Note): Note {
  return { text, label: label || undefined, isSample };
}

function parseNotes(json: string): Note[] {
  const notes: Note[] = JSON.parse(json);
  if (!notes.every(isNote) || new Set(notes.map(({ text }) => text)).size < notes.length) {
    throw new Error("the notes are not a list of different texts");
  }
  requireWithinLimits(notes);
  return notes.map(bare);
}

export async function toBytes(
  notes: readonly Note[],
  sorter: Sorter,
): Promise<Uint8Array<ArrayBuffer>> {
  const archive = sorter.toArchive();
  try {
    archive.setMetadata("notes", JSON.stringify(notes.map(bare)));
    archive.setMetadata("checksum", await checksumOf(archive));
    return archive.saveBytes();
  } finally {
    archive.release();
  }
}

export async function fromBytes(bytes: Uint8Array): Promise<{ notes: Note[]; sorter: Sorter }> {
  let archive: sw.Archive | undefined;
  try {
    archive = sw.Archive.loadBytes(bytes);
    const { format, notes, checksum } = archive.metadata();
    // Version 0.1 wrote no checksum.
    const isUnchecked = format === TERM_TABLE_FORMAT && !checksum;
    if (!isUnchecked && checksum !== (await checksumOf(archive))) throw new Error("wrong checksum");
    return { notes: parseNotes(notes), sorter: Sorter.fromArchive(archive) };
  } catch (cause) {
    throw new Refusal("The file is damaged, or is not a backup from this app.", { cause });
  } finally {
    archive?.release();
  }
}
