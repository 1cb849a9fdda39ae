// The entry point for a page or a worker that is bundled.
import { embeddedWasm } from "../engine/embedded.js";
import { host } from "../engine/web.js";
import { start } from "../start.js";

export * from "../api.js";

start(host, embeddedWasm());
