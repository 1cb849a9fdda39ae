import { startFirstContext } from "./context.js";
import { install } from "./engine/index.js";
import type { Engine, Host } from "./engine/types.js";
import { stw_version } from "./generated/functions.js";
import { releaseAll } from "./lifetimes.js";

/** What runs the calls: the addon over the installed library, or the WebAssembly build. */
export let engine: "native" | "wasm";

/** That of the library, as "major.minor.patch". */
export let version: string;

/** Each entry point calls this once. Until then, no module may call the library. */
export function start(host: Host, loaded: Engine): void {
  install(host, loaded);
  engine = loaded.name;
  version = stw_version() ?? "";
  host.atThreadExit?.(releaseAll);
  startFirstContext();
}
