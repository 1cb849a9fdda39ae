import * as sw from "./dist/index.js";

const embedder = await sw.Embedder.load(new URL("model/", import.meta.url));
postMessage(embedder.embed("hello world").toList());
