// Reaches into the browser's database, as an earlier version or a fault would.

/** Puts `bytes` under the key if they are given, and gives the bytes that are then there, in base 64. */
async function access([database, store, key, bytes]) {
  const result = (request) =>
    new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const opening = indexedDB.open(database);
  opening.onupgradeneeded = () => opening.result.createObjectStore(store);
  const connection = await result(opening);
  const records = () =>
    connection.transaction(store, bytes ? "readwrite" : "readonly").objectStore(store);
  if (bytes) records().put(Uint8Array.fromBase64(bytes), key);
  const value = await result(records().get(key));
  connection.close();
  return value?.toBase64();
}

function record(...place) {
  return async ({ page }, bytes) => {
    const value = await page.evaluate(access, [
      ...place,
      bytes && Buffer.from(bytes).toString("base64"),
    ]);
    return value && Buffer.from(value, "base64");
  };
}

export const storedModel = record("strewn-pocket", "model", "bytes");
export const releasedStore = record("keyval-store", "keyval", "strewn-pocket-notes");
