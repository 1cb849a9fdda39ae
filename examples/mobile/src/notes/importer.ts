// Reads the notes of a file that the user picked.
import { fromBytes } from "./model-file.ts";
import type { Note } from "./notebook.ts";
import { fromCsv, fromLines } from "./text-files.ts";

const MOST_TEXT_MEGABYTES = 6;
const MOST_MODEL_MEGABYTES = 50;

function decode(bytes: Uint8Array): string {
  // UTF-16 without a byte order mark would pass for UTF-8 but for its zeros.
  if (!bytes.includes(0)) {
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      // The message below says more than the decoder's.
    }
  }
  throw new Error("it is not text in UTF-8");
}

export async function readNotes(file: File): Promise<Note[]> {
  const isModel = /\.safetensors$/i.test(file.name);
  const limit = isModel ? MOST_MODEL_MEGABYTES : MOST_TEXT_MEGABYTES;
  if (file.size > limit * 1e6) throw new Error(`${file.name} is over ${limit} MB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isModel) {
    const { notes, sorter } = fromBytes(bytes, file.name);
    sorter.release();
    return notes;
  }
  try {
    return (/\.[ct]sv$/i.test(file.name) ? fromCsv : fromLines)(decode(bytes));
  } catch (cause) {
    throw new Error(`${file.name} cannot be read: ${(cause as Error).message}.`, { cause });
  }
}
