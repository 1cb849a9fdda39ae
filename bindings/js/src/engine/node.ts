import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { open, readFile, rename, rm } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { createContext, runInContext, runInNewContext } from "node:vm";
import { isMainThread } from "node:worker_threads";

import { loadNative } from "./native.js";
import type { Engine, Host } from "./types.js";
import { loadWasm } from "./wasm.js";

const WASM = new URL("../strewn.wasm", import.meta.url);

async function loadEngine(): Promise<Engine> {
  const { STREWN_ENGINE: chosen = "", STREWN_LIBRARY: library = "" } = process.env;
  if (!["", "native", "wasm"].includes(chosen)) {
    throw new Error(`STREWN_ENGINE is "${chosen}", and must be "native" or "wasm"`);
  }
  if (chosen !== "wasm") {
    try {
      return loadNative(library);
    } catch (error) {
      if (chosen || library || !existsSync(WASM)) throw error;
      const { message } = error as Error;
      // Most users have no native library. One that is there but does not suit deserves a word.
      if (/is version|is too old/.test(message)) {
        process.emitWarning(`${message} The WebAssembly build runs instead.`);
      }
    }
  }
  return loadWasm(await readFile(WASM));
}

async function writeFile(path: string, bytes: Uint8Array): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  const file = await open(partial, "wx");
  try {
    try {
      await file.writeFile(bytes);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** A realm that has V8's `gc` and a microtask queue of its own. The flag is left as it was. */
function collectingRealm(): object {
  const exposed = runInNewContext("typeof gc") === "function";
  if (!exposed) setFlagsFromString("--expose-gc");
  const created = createContext({}, { microtaskMode: "afterEvaluate" });
  if (!exposed) setFlagsFromString("--no-expose-gc");
  return created;
}

let realm: object | undefined;

function collectGarbage(): void {
  realm ??= collectingRealm();
  // A `WeakRef` pins its target until a microtask queue drains, which a synchronous loop never lets
  // the main one do. The realm's queue drains after each script.
  runInContext("", realm);
  runInContext("gc()", realm);
}

function atThreadExit(cleanup: () => void): void {
  if (!isMainThread) process.once("exit", cleanup);
}

export const host: Host = { loadEngine, readFile, writeFile, collectGarbage, atThreadExit };
