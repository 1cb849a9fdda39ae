// Paths. The native library opens them itself, and for WebAssembly the host moves the bytes.
import * as read from "./arguments.js";
import { context, lend, operate, produce, within } from "./call.js";
import { engine, host } from "./engine/index.js";
import { StrewnError } from "./errors.js";
import type { Pointer } from "./frame.js";
import type * as c from "./generated/functions.js";
import type { NUMBERS } from "./generated/numbers.js";
import { produceAsync } from "./job.js";
import { download, locate, urlIn } from "./urls.js";

/** A path, or a `URL`, whose own type only the DOM's and Node's declarations have. */
export type PathOrUrl = string | { readonly href: string };

export interface LoadOptions {
  /**
   * Map the file: only the rows that are used are read, and the tensors are read-only. WebAssembly
   * cannot map, and reads the file all the same.
   */
  mapped?: boolean | undefined;
}

/** How objects of one class come from files. */
export interface Loader<T> {
  readonly name: string;
  readonly load: keyof typeof NUMBERS;
  readonly map?: keyof typeof NUMBERS;
  /** For a class that may also be given the folder of a file with this name. */
  readonly nameInFolder?: string;
  adopt(handle: Pointer): T;
  fromBytes(bytes: Uint8Array): T;
}

export function opensFiles(): boolean {
  return engine.name === "native";
}

export function savedPath(path: unknown): string {
  return within("save", () => read.string(path, "path"));
}

export async function throughHost<T>(name: string, path: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    const error = new StrewnError("io", `${name}: ${path}: ${(cause as Error).message}`, { cause });
    error.function = name;
    error.argument = "path";
    throw error;
  }
}

/** A server does not tell a folder from a file, so for a URL the ending does. */
async function readWhole(place: string | URL, nameInFolder?: string): Promise<Uint8Array> {
  if (place instanceof URL) {
    const isFolder =
      nameInFolder && /^https?:/.test(place.protocol) && !place.pathname.endsWith(".json");
    return download(isFolder ? urlIn(place, nameInFolder) : place);
  }
  return host.readFile(place).catch((error: unknown) => {
    if (!nameInFolder || (error as NodeJS.ErrnoException).code !== "EISDIR") throw error;
    return host.readFile(`${place}/${nameInFolder}`);
  });
}

export async function loadFile<T>(
  loader: Loader<T>,
  path: PathOrUrl,
  options?: LoadOptions,
): Promise<T> {
  const { name } = loader;
  const [place, mapped] = within(name, () => {
    read.onlyKeys(options, ["mapped"]);
    return [locate(path), read.flag(options?.mapped ?? false, "mapped")] as const;
  });
  if (place instanceof URL || !opensFiles()) {
    const bytes = readWhole(place, loader.nameInFolder);
    return loader.fromBytes(await throughHost(name, String(place), bytes));
  }
  const callee = (mapped ? loader.map : undefined) ?? loader.load;
  return loader.adopt(await produceAsync(name, callee, (job) => [job.text(place, "path")]));
}

/** The handle that `load` makes from the bytes of a file. */
export function loadBytes(
  name: string,
  load: typeof c.stw_archive_load_bytes,
  bytes: unknown,
): Pointer {
  return operate(name, () => {
    const whole = read.bytes(bytes, "bytes");
    const address = lend(whole, "bytes");
    return produce((out) => load(context(), address, whole.length, out));
  });
}

export function writeFile(path: string, bytes: Uint8Array): Promise<void> {
  return throughHost("save", path, host.writeFile(savedPath(path), bytes));
}
