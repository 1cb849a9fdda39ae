// The entry point for Node.js. It awaits nothing, so that `require` can load it.
import { existsSync, readFileSync } from "node:fs";

import { loadNative } from "../engine/native.js";
import { engineSettings, host } from "../engine/node.js";
import type { Engine } from "../engine/types.js";
import { loadWasm } from "../engine/wasm.js";
import { start } from "../start.js";

export * from "../api.js";

const WASM = new URL("../strewn.wasm", import.meta.url);

function bestEngine(): Engine {
  const { required, library } = engineSettings();
  if (required !== "wasm") {
    try {
      return loadNative(library);
    } catch (error) {
      if (required || !existsSync(WASM)) throw error;
      const { message } = error as Error;
      // Most users have no native library. One that is there but does not suit deserves a word.
      if (/is version|is too old/.test(message)) {
        process.emitWarning(`${message} The WebAssembly build runs instead.`);
      }
    }
  }
  return loadWasm(readFileSync(WASM));
}

start(host, bestEngine());
