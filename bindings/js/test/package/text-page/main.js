import * as sw from "./dist/index.js";

const worker = new Worker("worker.js", { type: "module" });
const workersAnswer = new Promise((resolve) => (worker.onmessage = resolve));
const embedder = await sw.Embedder.load("model");
const tokenizer = await sw.Tokenizer.load("model/tokenizer.json");
const languages = await sw.FastText.load("lid.176.ftz");

const text = JSON.stringify({
  vectors: await embedder.embedAsync("hello world"),
  workersVectors: (await workersAnswer).data,
  ids: tokenizer.encode("Café 中").ids,
  labels: languages.predict("こんにちは世界").labels,
});
document.body.appendChild(document.createElement("output")).textContent = text;
