// Reaches into the browser's database, as an earlier version or a fault would.

/** Puts `bytes` under the key if they are given, and gives the bytes that are then there. */
async function access([database, store, key, bytes]) {
  const result = (request) =>
    new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const opening = indexedDB.open(database);
  opening.onupgradeneeded = () => opening.result.createObjectStore(store);
  const connection = await result(opening);
  const records = () => connection.transaction(store, "readwrite").objectStore(store);
  if (bytes) records().put(Uint8Array.from(bytes), key);
  const value = await result(records().get(key));
  connection.close();
  return value && [...value];
}

function record(...place) {
  return async ({ page }, bytes) => {
    const value = await page.evaluate(access, [...place, bytes && [...bytes]]);
    return value && Buffer.from(value);
  };
}

export const storedModel = record("strewn-pocket", "model", "bytes");
export const releasedStore = record("keyval-store", "keyval", "strewn-pocket-notes");
