import type { Engine } from "./types.js";
import { loadWasmAsync } from "./wasm.js";

/** The WebAssembly engine, from the file one folder above this script, or above its bundle. */
export async function fetchWasm(): Promise<Engine> {
  const response = await fetch(new URL("../strewn.wasm", import.meta.url));
  if (!response.ok) throw new Error(`cannot fetch ${response.url}: ${response.statusText}`);
  return loadWasmAsync(await response.arrayBuffer());
}
