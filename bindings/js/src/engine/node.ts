import cluster from "node:cluster";
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { createContext, runInContext, runInNewContext } from "node:vm";
import { isMainThread, threadId } from "node:worker_threads";

import { realPath, writeFile, writeFolder } from "./node-files.js";
import type { Engine, Host } from "./types.js";

/** The only engine that the environment allows, if any, and the library's path or "". */
export function engineSettings(): { required: Engine["name"] | undefined; library: string } {
  const { STREWN_ENGINE: chosen = "", STREWN_LIBRARY: library = "" } = process.env;
  if (chosen === "native" || chosen === "wasm") return { required: chosen, library };
  if (chosen) throw new Error(`STREWN_ENGINE is "${chosen}", and must be "native" or "wasm"`);
  return { required: library ? "native" : undefined, library };
}

// Threads and a cluster's processes are numbered in the order of their start, so a program repeats.
function seedOffset(): bigint {
  if (isMainThread && !cluster.worker) return 0n;
  const place = `${cluster.worker?.id ?? 0} ${threadId}`;
  return createHash("sha256").update(place).digest().readBigInt64LE();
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

export const host: Host = {
  seedOffset: seedOffset(),
  readFile,
  writeFile,
  writeFolder,
  realPath,
  collectGarbage,
  atThreadExit,
};
