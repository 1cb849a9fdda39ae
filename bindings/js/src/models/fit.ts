import { produce, refusal } from "../call.js";
import { engine } from "../engine/index.js";
import { shown } from "../errors.js";
import type { Integer, Pointer } from "../frame.js";
import * as c from "../generated/functions.js";
import { bitsOf } from "../job.js";
import { Adopted, Resource } from "../resource.js";
import { keep } from "../scope.js";
import { type Callee, run } from "./jobs.js";
import type { Rows } from "./rows.js";

/** An `AbortSignal`, whose own type only the DOM's and Node's declarations have. */
export interface Signal {
  readonly aborted: boolean;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export interface FitOptions {
  /** The same rows and seed give the same model. Default 0. */
  seed?: Integer | undefined;
  /** Passes over the rows. By default the data decide. */
  epochs?: number | undefined;
  /** The strength of the L2 penalty. By default the data decide. */
  penalty?: number | undefined;
  /** Stops the fit, which then rejects with the signal's reason. */
  signal?: Signal | undefined;
  /** Gets the share of the training that is done. It never falls, and ends at 1. */
  onProgress?: ((share: number) => void) | undefined;
}

/** The options that the library never sees. */
export const CONTROLS = ["signal", "onProgress"];

/** WebAssembly trains on the caller's thread, and so must leave it within a frame of the screen. */
const SLICE_SECONDS = { wasm: 0.008, native: 0.05 };

/** The training of a ready-made model, a piece at a time. */
export class Fit extends Resource {
  readonly #signal: Signal | undefined;
  readonly #onProgress: FitOptions["onProgress"];

  constructor(
    private readonly name: string,
    begin: (out: Pointer) => number,
    options: FitOptions | undefined,
  ) {
    const { signal, onProgress } = options ?? {};
    if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
      throw refusal("argument", "signal", `is ${shown(signal)}, not an AbortSignal`);
    }
    if (onProgress !== undefined && typeof onProgress !== "function") {
      throw refusal("argument", "onProgress", `is ${shown(onProgress)}, not a function`);
    }
    super(new Adopted(produce(begin)), c.stw_fit_release);
    this.#signal = signal;
    this.#onProgress = onProgress;
    keep(this);
  }

  /** @internal */
  protected override get wayOut(): string {
    return "await its model";
  }

  /** Gives each slice to `callee`, after the `leading` arguments. */
  async add(
    callee: Callee,
    slices: Generator<Rows> | AsyncGenerator<Rows>,
    ...leading: Integer[]
  ): Promise<void> {
    try {
      for (;;) {
        const next = await this.#unlessAborted(() => slices.next());
        if (next.done) return;
        await next.value.pass((rows) =>
          run(this.name, callee, [this.handle(), ...leading, ...rows]),
        );
      }
    } finally {
      // This closes the stream. It is not awaited, since one that has stalled closes at its next row.
      Promise.resolve(slices.return(undefined)).catch(() => undefined);
    }
  }

  /** Trains to the end, and gives the model's handle. */
  async finish(callee: Callee): Promise<Pointer> {
    const seconds = bitsOf(SLICE_SECONDS[engine.name]);
    for (let share = 0; share < 1;) {
      await run(this.name, "stw_fit_advance", [this.handle(), seconds]);
      share = c.stw_fit_progress(this.handle());
      this.#onProgress?.(share);
      this.#signal?.throwIfAborted();
    }
    const [model = 0] = await run(this.name, callee, [this.handle()], 1);
    return model;
  }

  async #unlessAborted<T>(work: () => T | Promise<T>): Promise<T> {
    const signal = this.#signal;
    signal?.throwIfAborted();
    let stop = (): void => undefined;
    const aborted = new Promise<void>((resolve) => (stop = resolve));
    signal?.addEventListener("abort", stop);
    try {
      const result = await Promise.race([work(), aborted]);
      signal?.throwIfAborted();
      return result as T;
    } finally {
      signal?.removeEventListener("abort", stop);
    }
  }
}
