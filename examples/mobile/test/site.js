// Serves the built site on loopback.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const BUILT = join(import.meta.dirname, "../../../build/mobile");
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

export function builtFile(path) {
  return readFile(join(BUILT, path)).catch(() => undefined);
}

/** Its `fileAt` may be replaced at any time, as by a new release. */
export async function serve(fileAt = builtFile) {
  const site = { fileAt, requests: [] };
  const server = createServer(async (request, response) => {
    site.requests.push(`${request.method} ${request.url}`);
    const path = request.url === "/" ? "/index.html" : request.url;
    const body = await site.fileAt(path);
    response.writeHead(body ? 200 : 404, {
      "Content-Type": TYPES[extname(path)] ?? "",
      Connection: "close",
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.url = `http://127.0.0.1:${server.address().port}/`;
  site.close = () => new Promise((resolve) => server.close(resolve));
  return site;
}
