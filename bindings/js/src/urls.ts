// Files that are fetched, where others have paths.
import * as read from "./arguments.js";
import { host } from "./engine/index.js";
import { host as browser } from "./engine/web.js";

const NOT_FOUND = 404;
const SNIFFED_BYTES = 64;

/** A path, or a URL to fetch. A string is a path in Node.js, and a URL in a browser. */
export function locate(path: unknown): string | URL {
  if (path instanceof URL)
    return path.protocol === "file:" && host !== browser ? pathOf(path) : path;
  const text = read.string(path, "path");
  return host === browser ? new URL(new Request(text).url) : text;
}

/** Without the slash that comes before a drive letter. */
function pathOf(file: URL): string {
  return decodeURIComponent(file.pathname).replace(/^\/(?=[A-Z]:\/)/i, "");
}

/** The URL of a file in a folder, with the folder's query. */
export function urlIn(folder: URL, name: string): URL {
  const url = new URL(folder);
  const steps = name.split("/").map(encodeURIComponent);
  url.pathname = [folder.pathname.replace(/\/$/, ""), ...steps].join("/");
  return url;
}

/**
 * Servers of single-page apps answer with index.html for a file that they lack. The type alone does
 * not tell, since some servers give it to any file whose ending they do not know.
 */
function isWebPage(response: Response, bytes: Uint8Array): boolean {
  if (!response.headers.get("content-type")?.startsWith("text/html")) return false;
  const start = new TextDecoder().decode(bytes.subarray(0, SNIFFED_BYTES));
  return start.trimStart().startsWith("<") && !start.includes("\0");
}

/** Null if the server has no such file. */
export async function downloadIfAny(url: URL): Promise<Uint8Array | null> {
  const response = await fetch(url);
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (response.status === NOT_FOUND) return null;
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return isWebPage(response, bytes) ? null : bytes;
}

export async function download(url: URL): Promise<Uint8Array> {
  const bytes = await downloadIfAny(url);
  if (!bytes) throw new Error("the server has no such file");
  return bytes;
}
