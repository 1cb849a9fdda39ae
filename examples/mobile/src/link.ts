// Calls from the page to a worker, which takes them one at a time and reports its progress.

type Commands = Record<string, (...operands: never[]) => unknown>;
type Request = { name: string; operands: never[]; reply: MessagePort } | "stop";
type Reply = { result: unknown } | { error: string };

export interface Link<C extends Commands> {
  call<Name extends keyof C>(
    name: Name,
    ...operands: Parameters<C[Name]>
  ): Promise<Awaited<ReturnType<C[Name]>>>;
  /** Makes `goOn` false for every call made so far. */
  stop(): void;
}

export function connect<C extends Commands, Progress>(
  script: string,
  onProgress: (progress: Progress) => void,
): Link<C> {
  const worker = new Worker(script, { type: "module" });
  // A worker drops messages while it loads its WebAssembly, so its first one says that it is ready.
  const ready = new Promise<void>((resolve, reject) => {
    worker.onerror = () => reject(new Error("This browser cannot run the app's WebAssembly."));
    worker.onmessage = () => {
      worker.onmessage = ({ data }) => onProgress(data);
      resolve();
    };
  });
  return {
    async call(name, ...operands) {
      await ready;
      const { port1, port2 } = new MessageChannel();
      worker.postMessage({ name, operands, reply: port2 }, [port2]);
      const reply = await new Promise<Reply>(
        (resolve) => (port1.onmessage = ({ data }) => resolve(data)),
      );
      port1.close();
      if ("error" in reply) throw new Error(reply.error);
      return reply.result as never;
    },
    stop: () => void ready.then(() => worker.postMessage("stop")),
  };
}

let received = 0;
let running = 0;
let lastStopped = 0;

export function serve(commands: Commands): void {
  let queue = Promise.resolve();
  onmessage = ({ data }: MessageEvent<Request>) => {
    if (data === "stop") return void (lastStopped = received);
    const number = ++received;
    queue = queue.then(async () => {
      running = number;
      try {
        data.reply.postMessage({ result: await commands[data.name](...data.operands) });
      } catch (error) {
        data.reply.postMessage({ error: (error as Error).message });
      }
    });
  };
  postMessage("ready");
}

/** In a worker: reports progress, lets messages in, and tells whether the call should go on. */
export async function goOn<Progress>(progress: Progress): Promise<boolean> {
  postMessage(progress);
  await new Promise((resolve) => setTimeout(resolve));
  return running > lastStopped;
}
