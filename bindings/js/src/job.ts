import { encoded } from "./arguments.js";
import { context, lendOpenly, produce, refusal, within } from "./call.js";
import { Context, currentContext, noGrad } from "./context.js";
import { engine } from "./engine/index.js";
import { lastError } from "./errors.js";
import type { Integer, Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { NUMBERS } from "./generated/numbers.js";
import type { Resource, Use } from "./resource.js";
import { keep } from "./scope.js";

type Handles = BigUint64Array | Uint32Array;

// Any seed is a good one. This step is odd, and far from the small seeds that people choose.
const SEED_STRIDE = 0x2545f4914f6cdd1dn;
/** For each context, the job that last took its seed, while that runs. */
const lastSeeded = new WeakMap<Context, Job>();

/** One C call off the event loop, with a context of its own and all that it must keep alive. */
export class Job {
  readonly #caller = currentContext();
  readonly #context = keep(new Context());
  readonly #cleanups: (() => void)[] = [];

  /** `prepare` runs at once, and gives the arguments of `callee` that follow the context. */
  static async run(
    name: string,
    callee: keyof typeof NUMBERS,
    prepare: (job: Job) => readonly Integer[],
  ): Promise<void> {
    const job = new Job();
    try {
      await job.#call(
        callee,
        within(name, () => job.#start(prepare)),
      );
    } finally {
      for (const cleanup of job.#cleanups) cleanup();
      job.#context.release();
    }
  }

  #start(prepare: (job: Job) => readonly Integer[]): readonly Integer[] {
    const caller = this.#caller;
    if (caller.capturing)
      throw refusal("argument", "this", "is asynchronous, and cannot be captured");
    const { device, deterministic, provider, indexBase } = caller;
    Object.assign(this.#context, { device, deterministic, provider, indexBase });
    this.#context.recording = false;
    const prepared = prepare(this);
    caller.synchronize();
    return prepared;
  }

  async #call(callee: keyof typeof NUMBERS, given: readonly Integer[]): Promise<void> {
    const own = this.#context;
    const handle = this.borrow(own, "context");
    await offload(callee, [handle, ...given]);
    if (own.device !== "cpu") await offload("stw_context_synchronize", [handle]);
  }

  /**
   * The job draws what the caller would have drawn, and the caller goes on from another seed, so
   * that nothing which starts meanwhile repeats those numbers. If nothing does start, the caller
   * ends up as if it had made the call itself.
   */
  takeSeed(): void {
    const caller = this.#caller;
    const own = this.#context;
    own.seed = caller.seed;
    const meanwhile = BigInt.asIntN(64, own.seed + SEED_STRIDE);
    caller.seed = meanwhile;
    lastSeeded.set(caller, this);
    this.defer(() => {
      if (lastSeeded.get(caller) !== this) return;
      lastSeeded.delete(caller);
      if (!caller.released && caller.seed === meanwhile) caller.seed = own.seed;
    });
  }

  /** Runs `cleanup` when the call has ended, in any way. */
  defer(cleanup: () => void): void {
    this.#cleanups.push(cleanup);
  }

  borrow(resource: Resource, argument: string, use: Use = "run"): Pointer {
    const handle = resource.handle(argument);
    this.defer(resource.borrow(use));
    return handle;
  }

  /** The array holds what the call wrote to it once the job has ended. */
  lend(array: ArrayBufferView): Pointer {
    const address = lendOpenly(array, "an argument");
    this.defer(() => {
      engine.reclaim(address, array);
    });
    return address;
  }

  /** A copy of the tensor, which the caller's later changes do not reach. */
  copy(tensor: Pointer): Pointer {
    const copy = noGrad(() => produce((out) => c.stw_copy(context(), tensor, out)));
    this.defer(() => {
      c.stw_tensor_release(copy);
    });
    return copy;
  }

  /** Keeps one of the call's temporary tensors until the job has ended. */
  hold(tensor: Pointer): Pointer {
    c.stw_tensor_retain(tensor);
    this.defer(() => {
      c.stw_tensor_release(tensor);
    });
    return tensor;
  }

  text(value: unknown, argument: string): Pointer {
    return this.lend(encoded(value, argument));
  }
}

/** A `double` among a job's arguments, which are all integers. */
export function bitsOf(real: number): bigint {
  return new BigInt64Array(Float64Array.of(real).buffer)[0] ?? 0n;
}

/** The handle that a job writes at the address that follows its other arguments. */
export async function produceAsync(
  name: string,
  callee: keyof typeof NUMBERS,
  prepare: (job: Job) => readonly Integer[],
): Promise<Pointer> {
  const out = handleArray([0]);
  await Job.run(name, callee, (job) => [...prepare(job), job.lend(out)]);
  return handlesIn(out)[0] ?? 0;
}

/** A C array of handles, to lend to a job. */
export function handleArray(handles: readonly Pointer[]): Handles {
  return engine.pointerSize === 8
    ? BigUint64Array.from(handles, BigInt)
    : Uint32Array.from(handles);
}

export function handlesIn(array: Handles): Pointer[] {
  return Array.from<Pointer | bigint, Pointer>(array, Number);
}

async function offload(
  callee: keyof typeof NUMBERS,
  given: readonly [context: Pointer, ...Integer[]],
): Promise<void> {
  const frame = BigInt64Array.from([NUMBERS[callee], ...given], BigInt);
  const address = lendOpenly(frame, "the call");
  await engine.offload(address);
  engine.reclaim(address, frame);
  if (frame[0] !== 0n) throw lastError(given[0]);
}
