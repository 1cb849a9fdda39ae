/** An address in the engine's memory, or 0 for null. */
export type Pointer = number;

/** Bytes that both sides see: the frame of native/frame.h, then room for a call's arguments. */
export const SCRATCH_SIZE = 1 << 20;

/** What runs the C API: the addon over the installed library, or the WebAssembly build. */
export interface Engine {
  readonly name: "native" | "wasm";
  readonly pointerSize: 4 | 8;
  readonly scratchAddress: Pointer;
  /** Any call or loan may grow WebAssembly's memory and replace this view, so never keep it. */
  readonly scratch: DataView;
  /** Runs the frame at the start of the scratch memory. */
  readonly call: () => void;
  /** Runs a frame that was lent, on another thread if the engine has one. */
  offload(frame: Pointer): Promise<void>;
  /**
   * An address of the array's elements, or of a copy; 0 if there is no room. The caller keeps the
   * array alive, and then calls `reclaim`. One that is only written needs no copy of its contents.
   */
  lend(array: ArrayBufferView, onlyWritten?: boolean): Pointer;
  /** Ends a loan. If `array` is given, it gets what was written at the address. */
  reclaim(address: Pointer, array?: ArrayBufferView): void;
  /** Fills `bytes` from memory. */
  read(address: Pointer, bytes: Uint8Array): void;
  text(address: Pointer): string;
}

/** What differs between Node.js and a browser. */
export interface Host {
  /**
   * Added to each new context's seed; 0 but in a worker. The library tells apart only the contexts
   * of one process, or of one WebAssembly instance.
   */
  readonly seedOffset: bigint;
  readFile(path: string): Promise<Uint8Array>;
  /** Atomic: after a failure or a kill, the old file is whole. */
  writeFile(path: string, bytes: Uint8Array): Promise<void>;
  /** Makes the folder whole or not at all. One that is there must be empty. */
  writeFolder(path: string, files: Record<string, Uint8Array>): Promise<void>;
  /** One name for a file, however it is reached. */
  realPath(path: string): Promise<string>;
  /** Clears each `WeakRef` whose target is unreachable, even within one synchronous run. */
  collectGarbage?: () => void;
  /** Calls `cleanup` when this thread ends, if the library's memory outlives it. */
  atThreadExit?: (cleanup: () => void) => void;
}

export function bytesOf(array: ArrayBufferView): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}
