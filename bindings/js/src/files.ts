// Paths. The native library opens them itself, and for WebAssembly the host moves the bytes.
import * as read from "./arguments.js";
import { within } from "./call.js";
import { engine, host } from "./engine/index.js";
import { StrewnError } from "./errors.js";
import type { Pointer } from "./frame.js";
import type { NUMBERS } from "./generated/numbers.js";
import { handleArray, handlesIn, Job } from "./job.js";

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
  readonly map: keyof typeof NUMBERS;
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

export async function loadFile<T>(
  loader: Loader<T>,
  path: string,
  options?: LoadOptions,
): Promise<T> {
  const mapped = within(loader.name, () => {
    read.string(path, "path");
    read.onlyKeys(options, ["mapped"]);
    return read.flag(options?.mapped ?? false, "mapped");
  });
  if (!opensFiles())
    return loader.fromBytes(await throughHost(loader.name, path, host.readFile(path)));
  const out = handleArray([0]);
  const callee = mapped ? loader.map : loader.load;
  await Job.run(loader.name, callee, (job) => [job.text(path, "path"), job.lend(out)]);
  return loader.adopt(handlesIn(out)[0] ?? 0);
}

export function writeFile(path: string, bytes: Uint8Array): Promise<void> {
  return throughHost("save", path, host.writeFile(savedPath(path), bytes));
}
