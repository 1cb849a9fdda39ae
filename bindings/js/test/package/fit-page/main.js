import * as sw from "./dist/index.js";

const labels = Int32Array.from({ length: 10_000 }, (_, row) => row % 20);
const texts = Array.from(labels, (label, row) => `entry ${row} about topic${label}`);

let share = 0;
/** The progress that each frame saw. */
const drawn = [];
(function draw() {
  drawn.push(share);
  if (share < 1) requestAnimationFrame(draw);
})();
const model = await sw.TextClassifier.fit(texts, labels, { onProgress: (done) => (share = done) });

const stop = new AbortController();
requestAnimationFrame(() => stop.abort());
const stopping = sw.TextClassifier.fit(texts, labels, { signal: stop.signal });

const text = JSON.stringify({
  drawn,
  stopped: await stopping.catch((error) => error.name),
  label: await model.predict("about topic7"),
  recommended: await (await sw.Recommender.load("shop.safetensors")).recommend("ann"),
});
document.body.appendChild(document.createElement("output")).textContent = text;
