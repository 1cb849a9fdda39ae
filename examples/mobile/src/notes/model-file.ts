// The notes and their model as one safetensors file, which is both stored and exported.
import * as sw from "strewn";

import type { Note } from "./notebook.ts";
import { Sorter } from "./sorter.ts";

const FORMAT = "pocket-notes-1";

export function toBytes(notes: Note[], sorter: Sorter): Uint8Array<ArrayBuffer> {
  return sw.scope(() => {
    const archive = new sw.Archive({}, { format: FORMAT, notes: JSON.stringify(notes) });
    sorter.save(archive);
    return archive.saveBytes() as Uint8Array<ArrayBuffer>;
  });
}

function isNote(note: Partial<Note> | null): boolean {
  return typeof note?.text === "string" && typeof (note.label ?? "") === "string";
}

export function fromBytes(bytes: Uint8Array, name: string): { notes: Note[]; sorter: Sorter } {
  try {
    return sw.scope(() => {
      const archive = sw.Archive.loadBytes(bytes);
      const metadata = archive.metadata();
      if (metadata.format !== FORMAT) throw new Error("this app did not write it");
      const notes = JSON.parse(metadata.notes);
      if (!Array.isArray(notes) || !notes.every(isNote)) throw new Error("its notes are damaged");
      return { notes, sorter: Sorter.load(archive) };
    });
  } catch (cause) {
    throw new Error(`${name} cannot be read: ${(cause as Error).message}.`, { cause });
  }
}
