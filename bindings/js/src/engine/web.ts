import type { Host } from "./types.js";

function noFiles(): Promise<never> {
  return Promise.reject(new Error("a browser has no paths; use loadBytes and saveBytes"));
}

// Nothing numbers a browser's workers, so only chance can tell one from the next.
function seedOffset(): bigint {
  if (!("WorkerGlobalScope" in globalThis)) return 0n;
  return crypto.getRandomValues(new BigInt64Array(1))[0] ?? 0n;
}

export const host: Host = {
  seedOffset: seedOffset(),
  readFile: noFiles,
  writeFile: noFiles,
  writeFolder: noFiles,
  realPath: noFiles,
};
