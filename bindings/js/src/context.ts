import * as read from "./arguments.js";
import { activate, addressOf, check, context, pointerAt, reserve, within } from "./call.js";
import { host } from "./engine/index.js";
import { lastError, StrewnError } from "./errors.js";
import { exactResult, type Integer, type Pointer, SLOT_SIZE } from "./frame.js";
import * as c from "./generated/functions.js";
import { Adopted, Resource } from "./resource.js";
import { keep, synchronously } from "./scope.js";

function create(): Pointer {
  const out = addressOf(reserve(SLOT_SIZE, "out"));
  if (c.stw_context_create(out) !== 0) throw new StrewnError("memory", "Context: out of memory");
  return pointerAt(out, 0);
}

/**
 * What belongs to one caller: the recording flag, the random state, the index base and the
 * device. Calls use `currentContext()`, and most programs need no other.
 */
export class Context extends Resource {
  #provider: string | null = null;

  /** On the CPU, recording, with index base 0 and a seed of its own. */
  constructor() {
    super(new Adopted(within("Context", create)), c.stw_context_release);
    if (host.seedOffset) this.seed = BigInt.asIntN(64, this.seed + host.seedOffset);
  }

  /** Runs `body`, which is synchronous, with this as the current context. */
  use<T>(body: () => T): T {
    const outer = current;
    const outerHandle = context();
    activate(this.call("use", (handle) => handle));
    const giveBack = this.borrow("run");
    setCurrent(this);
    try {
      return synchronously("use", body);
    } finally {
      setCurrent(outer);
      activate(outerHandle);
      giveBack();
    }
  }

  /** @internal */
  protected override get wayOut(): string {
    return "read its seed and its other settings";
  }

  #set(name: string, change: (handle: Pointer) => number): void {
    this.call(name, (handle) => {
      if (change(handle) !== 0) throw lastError(handle);
    });
  }

  /** Whether operators on tensors that require gradients are recorded for the backward pass. */
  get recording(): boolean {
    return this.call("recording", c.stw_context_recording) !== 0;
  }

  set recording(value: boolean) {
    this.#set("recording", (handle) =>
      c.stw_context_set_recording(handle, read.flag(value, "recording")),
    );
  }

  /** The number of the first row, 0 or 1, in indices, offsets and returned positions. */
  get indexBase(): number {
    return this.call("indexBase", c.stw_context_index_base);
  }

  set indexBase(value: number) {
    this.#set("indexBase", (handle) =>
      c.stw_context_set_index_base(handle, read.integer(value, "indexBase")),
    );
  }

  /** The whole random state. Setting a value read earlier repeats what followed it. */
  get seed(): bigint {
    this.call("seed", c.stw_context_seed);
    return exactResult();
  }

  set seed(value: Integer) {
    this.#set("seed", (handle) => c.stw_context_set_seed(handle, read.integer(value, "seed")));
  }

  /** Where operators run and new tensors live: "cpu", or a device such as "cuda:1". */
  get device(): string {
    return this.call("device", c.stw_context_device) ?? "";
  }

  set device(value: string) {
    this.#set("device", (handle) =>
      c.stw_context_set_device(handle, read.text(value, "device"), 0),
    );
  }

  /** False lets a device add scatter sums in an order that changes from run to run. */
  get deterministic(): boolean {
    return this.call("deterministic", c.stw_context_deterministic) !== 0;
  }

  set deterministic(value: boolean) {
    this.#set("deterministic", (handle) =>
      c.stw_context_set_deterministic(handle, read.flag(value, "deterministic")),
    );
  }

  /** The CPU provider that is forced, such as "onednn", or null for the default rule. */
  get provider(): string | null {
    return this.#provider;
  }

  set provider(value: string | null) {
    this.#set("provider", (handle) =>
      c.stw_context_set_provider(handle, value === null ? 0 : read.text(value, "provider")),
    );
    this.#provider = value;
  }

  /** The backend that did the main work of the last operator. */
  get lastProvider(): string {
    return this.call("lastProvider", c.stw_context_last_provider) ?? "";
  }

  /** Whether its calls are being captured into a graph. */
  get capturing(): boolean {
    return this.call("capturing", c.stw_context_capturing) !== 0;
  }

  /** Waits for the device, and reports a bad index that it met meanwhile. */
  synchronize(): void {
    this.#set("synchronize", c.stw_context_synchronize);
  }
}

/** The context that a program starts with. Calls always need one, so it is never released. */
class FirstContext extends Context {
  override release(): void {
    return;
  }
}

let current: Context;

/** @internal */
export function startFirstContext(): void {
  current = keep(new FirstContext());
  activate(current.handle());
}

function setCurrent(chosen: Context): void {
  current = chosen;
}

export function currentContext(): Context {
  return current;
}

/** Sets the random state of the current context. */
export function setSeed(seed: Integer): void {
  current.seed = seed;
}

/** Runs `body`, which is synchronous, and records nothing for gradients meanwhile. */
export function noGrad<T>(body: () => T): T {
  const handle = context();
  const recording = c.stw_context_recording(handle);
  check(c.stw_context_set_recording(handle, 0));
  try {
    return synchronously("noGrad", body);
  } finally {
    c.stw_context_set_recording(handle, recording);
  }
}
