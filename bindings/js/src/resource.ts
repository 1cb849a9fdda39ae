/// <reference lib="esnext.disposable" preserve="true" />
import { check, refusal, within } from "./call.js";
import { shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import { end, type Lease, track } from "./lifetimes.js";

/** A handle on its way into a constructor. Callers cannot make one, and so cannot forge a handle. */
export class Adopted {
  constructor(readonly handle: Pointer) {}
}

/** Whether a call only reads an object, or changes it. */
export type Access = "read" | "write";

/** What holds an object of the library. It is released by hand, by a scope or by the collector. */
export abstract class Resource implements Disposable {
  readonly #lease: Lease;
  #released = false;
  /** How many asynchronous calls read it, or -1 while one changes it. */
  #borrowers = 0;

  /** @internal */
  protected constructor(adopted: Adopted, free: (handle: Pointer) => void) {
    if (!(adopted instanceof Adopted)) {
      throw within(new.target.name, () => refusal("argument", "new", "cannot make one"));
    }
    this.#lease = { handle: adopted.handle, free, watched: undefined };
    track(this);
  }

  /** @internal */
  get lease(): Lease {
    return this.#lease;
  }

  get released(): boolean {
    return this.#released;
  }

  /** Gives up this reference. Later use is an error, and releasing twice is harmless. */
  release(): void {
    this.#released = true;
    if (this.#borrowers === 0) end(this.#lease);
  }

  [Symbol.dispose](): void {
    this.release();
  }

  /** @internal */
  handle(argument = "this", access: Access = "read"): Pointer {
    if (this.#released) throw refusal("argument", argument, "was released");
    if (this.#borrowers !== 0 && (this.#borrowers < 0 || access === "write")) {
      throw refusal("argument", argument, "is in use by an asynchronous call; await that first");
    }
    return this.#lease.handle;
  }

  /**
   * Holds off the release, and conflicting calls, until the function that it gives is called.
   * @internal
   */
  borrow(access: Access): () => void {
    const change = access === "read" ? 1 : -1;
    this.#borrowers += change;
    return () => {
      this.#borrowers -= change;
      if (this.#released) this.release();
    };
  }

  /**
   * Runs `body` on the handle, as the method `name`.
   * @internal
   */
  protected call<T>(name: string, body: (handle: Pointer) => T): T {
    return within(name, () => body(this.handle()));
  }

  /**
   * Likewise for a C function that changes the object and gives a status.
   * @internal
   */
  protected change(name: string, body: (handle: Pointer) => number): void {
    within(name, () => {
      check(body(this.handle("this", "write")));
    });
  }
}

/** The value, which must be of that class. */
export function instance<T extends Resource>(
  value: unknown,
  argument: string,
  kind: { readonly name: string; readonly prototype: T },
): T {
  if (Object.prototype.isPrototypeOf.call(kind.prototype, value as object)) return value as T;
  throw refusal("argument", argument, `is ${shown(value)}, and must be of the class ${kind.name}`);
}

/** The C handle, for as long as the resource is neither released nor unreachable. */
export function handleOf(resource: Resource): Pointer {
  return within("handleOf", () => instance(resource, "resource", Resource).handle("resource"));
}
