// Has two workers train a table, and shows what came back.
import * as sw from "strewn";
import * as raw from "strewn/raw";

function trainedBy(worker, table) {
  const data = table.toArray();
  worker.postMessage({ data, shape: table.shape }, [data.buffer]);
  return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
}

function failureOf(call) {
  try {
    call();
  } catch (error) {
    return error.message;
  }
}

const table = sw.tensor([[1], [2]]);
const workers = [globalThis.startWorker(), globalThis.startWorker()];
Promise.all(workers.map((worker) => trainedBy(worker, table))).then((answers) => {
  const output = document.body.appendChild(document.createElement("output"));
  output.textContent = JSON.stringify({
    tables: answers.map(({ bytes }) => sw.Archive.loadBytes(bytes).tensor("table")),
    seeds: [String(sw.currentContext().seed), ...answers.map(({ seed }) => seed)],
    rawSize: raw.stw_tensor_size(raw.handleOf(table)),
    cloning: failureOf(() => workers[0].postMessage(table)),
  });
});
