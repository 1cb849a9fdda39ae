import HEX from "../strewn-wasm.js";
import type { Engine } from "./types.js";
import { loadWasm } from "./wasm.js";

function digitAt(place: number): number {
  const code = HEX.charCodeAt(place);
  return code < 0x61 ? code - 0x30 : code - 0x61 + 10;
}

/**
 * The WebAssembly engine, from a copy in the script. That needs no `await`, no `import.meta` and no
 * second file, each of which some bundler's default output lacks.
 */
export function embeddedWasm(): Engine {
  const code = new Uint8Array(HEX.length / 2);
  for (let place = 0; place < code.length; place++) {
    code[place] = 16 * digitAt(2 * place) + digitAt(2 * place + 1);
  }
  return loadWasm(code);
}
