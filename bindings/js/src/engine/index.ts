import type { Engine, Host } from "./types.js";

const inNode = typeof process === "object" && "release" in process;

export const host: Host = (inNode ? await import("./node.js") : await import("./web.js")).host;
export const engine: Engine = await host.loadEngine();
