// The entry point that fetches strewn.wasm: for a page with no bundler, and for a bundler that is
// given the condition "strewn-wasm-file". package.json chooses among this and those in entries/.
import { fetchWasm } from "./engine/fetched.js";
import { host } from "./engine/web.js";
import { start } from "./start.js";

export * from "./api.js";

start(host, await fetchWasm());
