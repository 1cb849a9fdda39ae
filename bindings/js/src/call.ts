// The state of the call in progress: its name, its context, and the memory of its arguments.
import { engine } from "./engine/index.js";
import { SCRATCH_SIZE } from "./engine/types.js";
import { type ErrorCode, lastError, StrewnError } from "./errors.js";
import { FRAME_SIZE, loadPointer, type Pointer, SLOT_SIZE, storePointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { collect } from "./lifetimes.js";

let functionName = "";
let activeContext: Pointer = 0;
let used = FRAME_SIZE;
const temporaries: Pointer[] = [];
const loans: { address: Pointer; array: ArrayBufferView }[] = [];

/** The `stw_context` that calls use now. */
export function context(): Pointer {
  return activeContext;
}

export function activate(handle: Pointer): void {
  activeContext = handle;
}

/** Runs `body` as the function `name`, and then takes back what its arguments needed. */
export function within<T>(name: string, body: () => T): T {
  const outerName = functionName;
  const outerUsed = used;
  const outerTemporaries = temporaries.length;
  const outerLoans = loans.length;
  functionName = name;
  try {
    return body();
  } finally {
    while (temporaries.length > outerTemporaries) c.stw_tensor_release(temporaries.pop() ?? 0);
    while (loans.length > outerLoans) engine.reclaim(loans.pop()?.address ?? 0);
    used = outerUsed;
    functionName = outerName;
  }
}

/** `within`, for a call that can be tried again once discarded tensors have given up memory. */
export function operate<T>(name: string, body: () => T): T {
  try {
    return within(name, body);
  } catch (error) {
    if (error instanceof StrewnError && error.code === "memory" && collect()) {
      return within(name, body);
    }
    throw error;
  }
}

export function check(status: number): void {
  if (status !== 0) throw lastError(activeContext);
}

/** An error that the package finds itself, worded like the library's. */
export function refusal(code: ErrorCode, argument: string, problem: string): StrewnError {
  const error = new StrewnError(code, `${functionName}: ${argument} ${problem}`);
  error.function = functionName;
  error.argument = argument;
  return error;
}

/** The offset of `size` bytes of scratch memory, which last until the call ends. */
export function reserve(size: number, argument: string): number {
  const offset = used;
  const end = offset + Math.ceil(size / SLOT_SIZE) * SLOT_SIZE;
  if (end > SCRATCH_SIZE) throw refusal("argument", argument, "has too many entries for one call");
  used = end;
  return offset;
}

export function addressOf(offset: number): Pointer {
  return engine.scratchAddress + offset;
}

/** A C array of the handles. */
export function pointers(handles: readonly Pointer[], argument: string): Pointer {
  const offset = reserve(handles.length * engine.pointerSize, argument);
  handles.forEach((handle, place) => {
    storePointer(offset + place * engine.pointerSize, handle);
  });
  return addressOf(offset);
}

/** Entry `place` of a C array of handles in the scratch memory. */
export function pointerAt(array: Pointer, place: number): Pointer {
  return loadPointer(array - engine.scratchAddress + place * engine.pointerSize);
}

/** The handle that `make` writes at the address that it is given. */
export function produce(make: (out: Pointer) => number): Pointer {
  const offset = reserve(SLOT_SIZE, "out");
  check(make(addressOf(offset)));
  return loadPointer(offset);
}

/** Releases the tensor when the call ends. */
export function temporary(tensor: Pointer): Pointer {
  temporaries.push(tensor);
  return tensor;
}

/** `engine.lend`, which the caller ends. */
export function lendOpenly(array: ArrayBufferView, argument: string, onlyWritten = false): Pointer {
  const address = engine.lend(array, onlyWritten);
  if (!address) throw refusal("memory", argument, "does not fit in WebAssembly's memory");
  return address;
}

/** An address at which the array can be read until the call ends. */
export function lend(array: ArrayBufferView, argument: string): Pointer {
  const address = lendOpenly(array, argument);
  loans.push({ address, array });
  return address;
}

/** Fills the array with what `write` puts at the address that it is given. */
export function receive(array: ArrayBufferView, write: (address: Pointer) => number): void {
  const address = lendOpenly(array, "the result", true);
  const status = write(address);
  engine.reclaim(address, status === 0 ? array : undefined);
  check(status);
}
