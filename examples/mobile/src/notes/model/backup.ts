// Notes and the model that has learnt them, as one safetensors file. With all the notes it is a
// backup, and with the filed ones it is the stored model.
import * as sw from "strewn";

import { Refusal } from "../../shell/refusal.ts";
import { type Note, requireWithinLimits } from "../book/note.ts";
import { Sorter } from "./sorter.ts";

const FORMAT = "pocket-notes-1";

/** SHA-256 of the notes, the labels and the table. The key map has a checksum of its own. */
async function checksumOf(archive: sw.Archive): Promise<string> {
  const { notes, labels } = archive.metadata();
  const table = sw.scope(() => archive.tensor("table").toArray("f32"));
  const digests = [new TextEncoder().encode(notes + labels), table].map(async (part) => {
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
  const archive = new sw.Archive({}, { format: FORMAT, notes: JSON.stringify(notes.map(bare)) });
  try {
    sorter.save(archive);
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
    if (format !== FORMAT) throw new Error(`the format is ${format}`);
    // Version 0.1 wrote no checksum.
    if (checksum && checksum !== (await checksumOf(archive))) throw new Error("wrong checksum");
    return sw.scope(() => ({ notes: parseNotes(notes), sorter: Sorter.load(archive!) }));
  } catch (cause) {
    throw new Refusal("The file is damaged, or is not a backup from this app.", { cause });
  } finally {
    archive?.release();
  }
}
