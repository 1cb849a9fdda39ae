"use strict";
var define_FILES_default = ["icon.png", "index.html", "manifest.webmanifest", "style.css", "strewn.wasm", "scripts/main.js", "scripts/notes.js", "scripts/chunk-EZICHSYZ.js", "scripts/photo.js", "scripts/chunk-CG6EY2V3.js", "scripts/chunk-JSGI6PTP.js", "scripts/node-WAX5MTQY.js", "scripts/web-3FNX6VUN.js", "scripts/chunk-JTQ7JPGI.js"];
const PREFIX = `${self.registration.scope} `;
const CACHE = PREFIX + "8a2513a2d35be61a5651741373f1f5e2fb4b5b9f190d7727b919f7f7c2ac22f9";
self.addEventListener("install", (event) => {
  const requests = ["./", ...define_FILES_default].map((file) => new Request(file, { cache: "no-cache" }));
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)));
});
async function dropOlderVersions() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
}
self.addEventListener("activate", (event) => {
  event.waitUntil(dropOlderVersions().then(() => self.clients.claim()));
});
self.addEventListener("fetch", (event) => {
  const cached = caches.match(event.request, { cacheName: CACHE, ignoreSearch: true });
  event.respondWith(cached.then((response) => response ?? fetch(event.request)));
});
