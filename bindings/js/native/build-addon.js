// Compiles the addon for this machine into dist/. It needs a C compiler and headers, no library.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const headerFolders = [
  join(root, "../../include"),
  join(root, "node_modules/node-api-headers/include"),
  join(process.execPath, "../../include/node"),
].filter(existsSync);

execFileSync(
  process.env.CC ?? "cc",
  [
    ...["-std=gnu99", "-O2", "-Wall", "-Wextra", "-fPIC", "-fvisibility=hidden", "-shared"],
    ...(process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : ["-s"]),
    ...(process.env.CFLAGS?.split(" ").filter(Boolean) ?? []),
    ...headerFolders.map((folder) => `-I${folder}`),
    ...["-o", join(root, `dist/strewn-${process.platform}-${process.arch}.node`)],
    ...[join(root, "native/addon.c"), "-ldl", "-pthread"],
  ],
  { stdio: "inherit" },
);
