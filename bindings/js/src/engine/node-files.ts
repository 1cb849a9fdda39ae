// Files for the WebAssembly engine in Node.js, saved by the rules of the native library.
import { randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import {
  type FileHandle,
  mkdir,
  open,
  readlink,
  realpath,
  rename,
  rm,
  stat,
} from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";

const GROUP_BITS = 0o070;
const OTHERS_BITS = 0o007;

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}

/** The file that a path names through any links, whether or not it is there yet. */
export async function realPath(path: string): Promise<string> {
  const existing = await realpath(path).catch(unlessMissing);
  if (existing) return existing;
  const folder = await realpath(dirname(path));
  const target = await readlink(path).catch(unlessMissing);
  return target ? realPath(resolve(folder, target)) : join(folder, basename(path));
}

/** Only root can keep another's file theirs. A new group gets no more rights than everybody. */
async function keepAccess(file: FileHandle, { uid, gid, mode }: Stats): Promise<void> {
  try {
    await file.chown(uid, gid).catch(() => file.chown(-1, gid));
  } catch {
    mode &= ~GROUP_BITS | ((mode & OTHERS_BITS) << 3);
  }
  await file.chmod(mode);
}

export async function writeFile(path: string, bytes: Uint8Array): Promise<void> {
  const target = await realPath(path);
  const old = await stat(target).catch(unlessMissing);
  if (old && !old.isFile()) throw new Error("it is no regular file");
  const partial = join(dirname(target), `.${randomUUID()}.partial`);
  const file = await open(partial, "wx", old ? 0o600 : 0o666);
  try {
    try {
      await file.writeFile(bytes);
      if (old) await keepAccess(file, old);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, target);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function writeFolder(path: string, files: Record<string, Uint8Array>): Promise<void> {
  const partial = join(dirname(resolve(path)), `.${randomUUID()}.partial`);
  try {
    for (const [name, bytes] of Object.entries(files)) {
      await mkdir(dirname(join(partial, name)), { recursive: true });
      await writeFile(join(partial, name), bytes);
    }
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true, recursive: true });
  }
}
