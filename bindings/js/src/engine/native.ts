import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { type Engine, type Pointer, SCRATCH_SIZE } from "./types.js";

/** The exports of native/addon.c. */
interface Addon {
  open(path: string, frame: Uint8Array): () => void;
  address: (array: ArrayBufferView) => Pointer;
  read: Engine["read"];
  text: Engine["text"];
  offload: Engine["offload"];
}

const PLATFORM = `${process.platform}-${process.arch}`;
const LIBRARY = process.platform === "darwin" ? "libstrewn.0.dylib" : "libstrewn.so.0";

function loadAddon(): Addon {
  const path = fileURLToPath(new URL(`../strewn-${PLATFORM}.node`, import.meta.url));
  if (!existsSync(path)) {
    throw new Error(
      `this package has no addon for ${PLATFORM}. Install Strewn's native library, and then ` +
        `compile one with "npm explore strewn -- npm run addon".`,
    );
  }
  return createRequire(import.meta.url)(path) as Addon;
}

/** `library` is a path, or "" for the system's search. */
export function loadNative(library: string): Engine {
  const addon = loadAddon();
  const scratch = new Uint8Array(SCRATCH_SIZE);
  let call: () => void;
  try {
    call = addon.open(library ? resolve(library) : LIBRARY, scratch);
  } catch (error) {
    throw new Error(
      `cannot use Strewn's native library: ${(error as Error).message}. Install it from this ` +
        `package's version with "meson install", or set STREWN_LIBRARY to the path of ${LIBRARY}.`,
      { cause: error },
    );
  }
  const scratchAddress = addon.address(scratch);
  return {
    name: "native",
    pointerSize: process.arch === "arm" || process.arch === "ia32" ? 4 : 8,
    scratchAddress,
    scratch: new DataView(scratch.buffer),
    call,
    offload: addon.offload,
    // An empty array may have no address, and any will do for it.
    lend: (array) => addon.address(array) || scratchAddress,
    reclaim: () => undefined,
    read: addon.read,
    text: addon.text,
  };
}
