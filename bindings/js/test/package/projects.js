// Projects outside the checkout, into which the package is installed as users do it.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { scratchFolder } from "../support.js";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const { version } = JSON.parse(readFileSync(join(ROOT, "bindings/js/package.json")));

export function execute(cwd, program, ...words) {
  return execFileSync(program, words, { cwd, encoding: "utf8", stdio: "pipe" });
}

/** A new project, after `npm install` with these words. */
export function install(...words) {
  const project = scratchFolder();
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  execute(project, "npm", "install", "--no-audit", "--no-update-notifier", ...words);
  return project;
}

export function installTarball() {
  const tarball = join(ROOT, `build/bindings/js/strewn-${version}.tgz`);
  return install("--offline", "--ignore-scripts", tarball);
}
