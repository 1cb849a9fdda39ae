import type { Host } from "./types.js";
import { loadWasm } from "./wasm.js";

function noFiles(): Promise<never> {
  return Promise.reject(new Error("a browser has no paths; use loadBytes and saveBytes"));
}

export const host: Host = {
  async loadEngine() {
    const response = await fetch(new URL("../strewn.wasm", import.meta.url));
    if (!response.ok) throw new Error(`cannot fetch ${response.url}: ${response.statusText}`);
    return loadWasm(await response.arrayBuffer());
  },
  readFile: noFiles,
  writeFile: noFiles,
};
