// What can go wrong, or be slow, on a phone. Each of these runs in a page.

/** Calls to a worker wait for `resumeWorkers()`, as if it took long to learn. */
export function stallWorkers() {
  const [post, calls] = [Worker.prototype.postMessage, []];
  Worker.prototype.postMessage = function (...operands) {
    calls.push(() => post.apply(this, operands));
    window.hasStalledCall = true;
  };
  window.resumeWorkers = () => {
    Worker.prototype.postMessage = post;
    for (const call of calls) call();
  };
}

/** Keeps the notes' store busy, as a slow disk would, until `isBusy` is cleared. */
export function blockWrites() {
  window.isBusy = true;
  return new Promise((blocked) => {
    indexedDB.open("strewn-pocket").onsuccess = ({ target }) => {
      const notes = target.result.transaction("notes", "readwrite").objectStore("notes");
      const again = () => window.isBusy && blocked(void (notes.count().onsuccess = again));
      notes.count().onsuccess = again;
    };
  });
}

export function loseModelScript() {
  window.Worker = class extends Worker {
    constructor(script, options) {
      super(script.replace("model", "missing"), options);
    }
  };
}
