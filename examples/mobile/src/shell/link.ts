// Calls from the page to a worker.
import { messageOf, Refusal } from "./refusal.ts";

type Commands = Record<string, (...operands: never[]) => unknown>;
type Request = { name: string; operands: never[]; reply: MessagePort };
type Reply = { result: unknown } | { error: string };

export type Call<C extends Commands> = <Name extends keyof C>(
  name: Name,
  ...operands: Parameters<C[Name]>
) => Promise<Awaited<ReturnType<C[Name]>>>;

const STOPPED = "A part of the app has stopped. Try again.";

/**
 * A worker drops messages while it loads its WebAssembly, so its first says that it is ready. No
 * event tells of its death, so that message also names a lock that it holds for life.
 */
function start(script: string, onDeath: () => void): Promise<Worker> {
  const worker = new Worker(script, { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data: lock }) => {
      void navigator.locks.request(lock, onDeath);
      resolve(worker);
    };
    worker.onerror = () =>
      reject(new Refusal("A part of the app could not start. This browser may need an update."));
  });
}

/**
 * The worker starts at the first call. If it dies, its calls are rejected and the next starts
 * another. `onReport` gets what it posts besides its replies.
 */
export function connect<C extends Commands, Report = never>(
  script: string,
  onReport?: (report: Report) => void,
): Call<C> {
  let started: Promise<Worker> | undefined;
  const waiting = new Set<(reply: Reply) => void>();
  function onDeath(): void {
    started = undefined;
    for (const answer of waiting) answer({ error: STOPPED });
  }
  return async (name, ...operands) => {
    const worker = await (started ??= start(script, onDeath));
    worker.onmessage = ({ data }) => onReport?.(data);
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ name, operands, reply: port2 }, [port2]);
    const { promise, resolve } = Promise.withResolvers<Reply>();
    port1.onmessage = ({ data }) => resolve(data);
    waiting.add(resolve);
    const reply = await promise;
    waiting.delete(resolve);
    port1.close();
    if ("error" in reply) throw new Refusal(reply.error);
    return reply.result as never;
  };
}

/** In a worker: answers calls. One that awaits lets others run meanwhile. */
export function serve(commands: Commands): void {
  onmessage = async ({ data }: MessageEvent<Request>) => {
    try {
      data.reply.postMessage({ result: await commands[data.name](...data.operands) });
    } catch (error) {
      data.reply.postMessage({ error: messageOf(error) });
    }
  };
  const lock = crypto.randomUUID();
  void navigator.locks.request(lock, () => new Promise(() => postMessage(lock)));
}
