// Keeps a save from dropping the members of a file that its load could not read. The native library
// sees to that itself, but WebAssembly is given only bytes, and knows no paths.
import type { Archive } from "./archive.js";
import { refusal, within } from "./call.js";
import { host } from "./engine/index.js";
import { shown, StrewnError } from "./errors.js";
import { throughHost } from "./files.js";
import { scope } from "./scope.js";

/** The real paths of those files. */
const partlyRead = new Set<string>();

export async function notePartlyRead(path: string): Promise<void> {
  partlyRead.add(await throughHost("Archive.load", path, host.realPath(path)));
}

/** None, if the file has since been removed, or replaced by something that is no archive. */
async function unreadableIn(path: string, open: (bytes: Uint8Array) => Archive): Promise<string[]> {
  const bytes = await host.readFile(path).catch(() => undefined);
  try {
    return bytes ? scope(() => Object.keys(open(bytes).unreadable())) : [];
  } catch (error) {
    if (error instanceof StrewnError && error.code === "format") return [];
    throw error;
  }
}

/** Refuses to replace the file at `path` by one that has only the members `kept`. */
export async function requireNothingLost(
  path: string,
  kept: ReadonlySet<string>,
  open: (bytes: Uint8Array) => Archive,
): Promise<void> {
  if (!partlyRead.has(await throughHost("save", path, host.realPath(path)))) return;
  const lost = (await unreadableIn(path, open)).find((name) => !kept.has(name));
  if (lost === undefined) return;
  const problem = `holds ${shown(lost)}, which was not loaded; Archive.load and save keep it`;
  throw within("save", () => refusal("argument", "path", problem));
}
