// The entry point for a Node.js program that is bundled, and so has left the addon behind.
import { embeddedWasm } from "../engine/embedded.js";
import { engineSettings, host } from "../engine/node.js";
import { start } from "../start.js";

export * from "../api.js";

if (engineSettings().required === "native") {
  throw new Error(
    "a bundle has no native engine, which STREWN_ENGINE or STREWN_LIBRARY asks for. " +
      'Mark "strewn" as external, and install it beside the bundle.',
  );
}
start(host, embeddedWasm());
