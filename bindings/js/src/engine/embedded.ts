import EMBEDDED from "../strewn-wasm.js";
import type { Engine, Pointer } from "./types.js";
import { loadWasm } from "./wasm.js";

interface Inflater {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): Pointer;
  inflated(data: Pointer, length: number, size: number): Pointer;
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = characters.charCodeAt(place);
  return bytes;
}

function inflate(deflated: Uint8Array, size: number): Uint8Array<ArrayBuffer> {
  const module = new WebAssembly.Module(fromBase64(EMBEDDED.inflater));
  const inflater = new WebAssembly.Instance(module).exports as unknown as Inflater;
  inflater._initialize();
  const heap = new Uint8Array(inflater.memory.buffer);
  const data = inflater.malloc(deflated.length);
  heap.set(deflated, data);
  const out = inflater.inflated(data, deflated.length, size);
  if (!out) throw new Error("the WebAssembly in this bundle is damaged");
  return heap.subarray(out, out + size);
}

/**
 * The WebAssembly engine, from a copy in the script. That needs no `await`, no `import.meta` and no
 * second file, each of which some bundler's default output lacks.
 */
export function embeddedWasm(): Engine {
  return loadWasm(inflate(fromBase64(EMBEDDED.deflated), EMBEDDED.size));
}
