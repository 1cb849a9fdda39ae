import { nextTask } from "./tasks.js";
import { bytesOf, type Engine, type Pointer, SCRATCH_SIZE } from "./types.js";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  strewn_call(frame: Pointer): void;
  malloc(size: number): Pointer;
  free(address: Pointer): void;
}

const MOST_BYTES = 2 ** 31;
const ENOSYS = 52;

/** What the module calls back. Its imports are bound before there is an engine to fill these in. */
interface Callbacks {
  emscripten_notify_memory_growth?: () => void;
  clock_time_get?: (clock: number, precision: bigint, out: Pointer) => number;
}

/** The module has no files, so each of its system calls that `callbacks` lacks fails. */
function importsOf(module: WebAssembly.Module, callbacks: Callbacks): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] = (...given: [number, bigint, Pointer]) =>
      callbacks[name as keyof Callbacks]?.(...given) ?? (group === "env" ? -ENOSYS : ENOSYS);
  }
  return imports;
}

export function loadWasm(code: BufferSource): Engine {
  const module = new WebAssembly.Module(code);
  const callbacks = {};
  return engineOf(new WebAssembly.Instance(module, importsOf(module, callbacks)), callbacks);
}

/** For browsers that compile no large module on a page's own thread. */
export async function loadWasmAsync(code: BufferSource): Promise<Engine> {
  const module = await WebAssembly.compile(code);
  const callbacks = {};
  return engineOf(await WebAssembly.instantiate(module, importsOf(module, callbacks)), callbacks);
}

function engineOf(instance: WebAssembly.Instance, callbacks: Callbacks): Engine {
  const exports = instance.exports as unknown as Exports;
  callbacks.emscripten_notify_memory_growth = followMemory;
  callbacks.clock_time_get = readClock;
  let heap = new Uint8Array(exports.memory.buffer);
  exports._initialize();
  const scratchAddress = exports.malloc(SCRATCH_SIZE);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  function followMemory(): void {
    heap = new Uint8Array(exports.memory.buffer);
    engine.scratch = new DataView(heap.buffer, scratchAddress, SCRATCH_SIZE);
  }

  function readClock(_clock: number, _precision: bigint, out: Pointer): number {
    new DataView(heap.buffer).setBigUint64(out, BigInt(Math.round(performance.now() * 1e6)), true);
    return 0;
  }

  function read(address: Pointer, bytes: Uint8Array): void {
    bytes.set(heap.subarray(address, address + bytes.length));
  }

  const engine = {
    name: "wasm" as const,
    pointerSize: 4 as const,
    scratchAddress,
    scratch: new DataView(heap.buffer, scratchAddress, SCRATCH_SIZE),
    call: exports.strewn_call.bind(undefined, scratchAddress),
    // There is no other thread. The wait for a task lets a loop of these share the event loop.
    async offload(frame: Pointer): Promise<void> {
      await nextTask();
      exports.strewn_call(frame);
    },
    lend(array: ArrayBufferView, onlyWritten = false): Pointer {
      const address = array.byteLength < MOST_BYTES ? exports.malloc(array.byteLength) : 0;
      if (address && array.byteLength && !onlyWritten) heap.set(bytesOf(array), address);
      return address;
    },
    reclaim(address: Pointer, array?: ArrayBufferView): void {
      if (array?.byteLength) read(address, bytesOf(array));
      exports.free(address);
    },
    read,
    text: (address: Pointer) => decoder.decode(heap.subarray(address, heap.indexOf(0, address))),
  };
  return engine;
}
