// Gives the library an embedder's folder file by file, where it cannot open the folder itself.
import { Archive } from "./archive.js";
import { refusal, within } from "./call.js";
import { host } from "./engine/index.js";
import { StrewnError } from "./errors.js";
import { throughHost } from "./files.js";
import type { Pointer } from "./frame.js";
import { produceAsync } from "./job.js";
import { downloadIfAny, urlIn } from "./urls.js";

const NAME = "Embedder.load";
const TOKENIZER = "tokenizer.json";
/** How the library is told that the folder lacks a file. */
const LACKING = new Uint8Array();

type Place = string | URL;

function nullIfMissing(error: unknown): null {
  if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
  throw error;
}

/** Null if the folder lacks it. */
function fileIn(folder: Place, name: string): Promise<Uint8Array | null> {
  const file = folder instanceof URL ? urlIn(folder, name) : `${folder || "."}/${name}`;
  const bytes =
    file instanceof URL ? downloadIfAny(file) : host.readFile(file).catch(nullIfMissing);
  return throughHost(NAME, String(file), bytes);
}

function split(place: Place): [parent: Place, name: string] {
  if (typeof place === "string") {
    const [, parent = "", name = ""] = /^(.*[/\\])?([^/\\]+)[/\\]?$/s.exec(place) ?? [];
    return [parent, name];
  }
  const [pathname, name] = split(place.pathname);
  return [Object.assign(new URL(place), { pathname }), decodeURIComponent(name)];
}

/** An ONNX file lies in the model's folder, or in its onnx/ if the tokenizer is one step up. */
async function findModel(place: Place, files: Archive): Promise<[folder: Place, onnx?: string]> {
  const [parent, name] = split(place);
  if (!name.endsWith(".onnx")) return [place];
  const [grandparent, parentName] = split(parent);
  const tokenizer = parentName === "onnx" ? await fileIn(grandparent, TOKENIZER) : null;
  if (!tokenizer) return [parent, name];
  files.setTensor(TOKENIZER, tokenizer);
  return [grandparent, `onnx/${name}`];
}

/** The library names each file that it needs next, so no other is read. */
async function loadInto(files: Archive, place: Place): Promise<Pointer> {
  const [folder, onnxFile] = await findModel(place, files);
  let hasAnyFile = false;
  for (;;) {
    try {
      return await produceAsync(NAME, "stw_embedder_load_files", (job) => [
        job.borrow(files, "files"),
        onnxFile ? job.text(onnxFile, "path") : 0,
        Number(false),
      ]);
    } catch (error) {
      if (!(error instanceof StrewnError)) throw error;
      if (error.code === "format" && !hasAnyFile) break;
      if (error.code !== "not_found") throw error;
      const bytes = await fileIn(folder, error.argument);
      hasAnyFile ||= bytes !== null;
      files.setTensor(error.argument, bytes ?? LACKING);
    }
  }
  throw within(NAME, () => refusal("io", "path", `leads to no model's files: ${String(place)}`));
}

export async function loadFileByFile(place: Place): Promise<Pointer> {
  const files = new Archive();
  try {
    return await loadInto(files, place);
  } finally {
    files.release();
  }
}
