// Writes the app as a static site, and prints its size: node build.js FOLDER
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

const here = import.meta.dirname;
const site = process.argv[2];
if (!site) throw new Error("usage: node build.js FOLDER");

// The package looks for its WebAssembly one folder above the script that imports it.
const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: {
    main: "src/main.ts",
    model: "src/notes/model/worker.ts",
    files: "src/notes/files/worker.ts",
    photo: "src/photo/worker.ts",
  },
  outdir: join(site, "scripts"),
  format: "esm",
  conditions: ["strewn-wasm-file"],
  bundle: true,
  splitting: true,
  minify: true,
  metafile: true,
});
cpSync(join(here, "public"), site, { recursive: true });
cpSync(join(here, "node_modules/strewn/dist/strewn.wasm"), join(site, "strewn.wasm"));

const scripts = Object.keys(metafile.outputs).map((path) => path.replace(/.*\//, "scripts/"));
const files = [...readdirSync(join(here, "public")), "strewn.wasm", ...scripts];
const contents = Buffer.concat(files.map((file) => readFileSync(join(site, file))));
await build({
  entryPoints: [join(here, "service-worker.js")],
  outdir: site,
  define: {
    FILES: JSON.stringify(files),
    VERSION: JSON.stringify(createHash("sha256").update(contents).digest("hex")),
  },
});
process.stdout.write(`${Math.round(gzipSync(contents).length / 1000)} KB when compressed`);
