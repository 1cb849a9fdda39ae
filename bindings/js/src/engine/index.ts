// The host and the engine that the entry point chose.
import type { Engine, Host } from "./types.js";

export let host: Host;
export let engine: Engine;

export function install(chosenHost: Host, chosenEngine: Engine): void {
  host = chosenHost;
  engine = chosenEngine;
}
