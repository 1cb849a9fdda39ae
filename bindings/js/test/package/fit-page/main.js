import * as sw from "./dist/index.js";

const labels = Int32Array.from({ length: 10_000 }, (_, row) => row % 20);
const texts = Array.from(labels, (label, row) => `entry ${row} about topic${label}`);

// Only the page's frames can end this long fit early, once five of them have seen it move on.
const stop = new AbortController();
const drawn = new Set();
let share = 0;
(function draw() {
  if (share > 0) drawn.add(share);
  if (drawn.size < 5) requestAnimationFrame(draw);
  else stop.abort();
})();
const options = { epochs: 2000, signal: stop.signal, onProgress: (done) => (share = done) };
const stopped = await sw.TextClassifier.fit(texts, labels, options).catch((error) => error.name);

const model = await sw.TextClassifier.fit(texts, labels);
const text = JSON.stringify({
  stopped,
  label: await model.predict("about topic7"),
  recommended: await (await sw.Recommender.load("shop.safetensors")).recommend("ann"),
});
document.body.appendChild(document.createElement("output")).textContent = text;
