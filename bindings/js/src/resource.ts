/// <reference lib="esnext.disposable" preserve="true" />
import { check, refusal, within } from "./call.js";
import { shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import { end, type Lease, newLease, track } from "./lifetimes.js";

/** A handle on its way into a constructor. Callers cannot make one, and so cannot forge a handle. */
export class Adopted {
  constructor(readonly handle: Pointer) {}
}

/** What an asynchronous call does with an object. */
export type Use = "run" | "save" | "change";

const UNCLONEABLE =
  "Strewn's objects stay in their thread: send toArray() or saveBytes() in place of this one";

/** What holds an object of the library. It is released by hand, by a scope or by the collector. */
export abstract class Resource implements Disposable {
  readonly #lease: Lease;
  #released = false;
  /** One for each call in progress that holds it. */
  readonly #uses: Use[] = [];
  /**
   * Without a property, `structuredClone` would give `{}`, and deep comparisons would find all
   * tensors equal. A symbol cannot be cloned, and the error shows its text.
   * @internal
   */
  readonly identity = Symbol(UNCLONEABLE);

  /** @internal */
  protected constructor(adopted: Adopted, free: (handle: Pointer) => void) {
    if (!(adopted instanceof Adopted)) {
      throw within(new.target.name, () => refusal("argument", "new", "cannot make one"));
    }
    this.#lease = newLease(adopted.handle, free);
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
    if (this.#uses.length === 0) end(this.#lease);
  }

  [Symbol.dispose](): void {
    this.release();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `[${this.constructor.name}${this.#released ? ", released" : ""}]`;
  }

  /** Only a tensor has a form in JSON. */
  toJSON(): unknown {
    throw this.#opaque("JSON.stringify");
  }

  /**
   * Without this, `Array.from` and the constructors of typed arrays would find no elements.
   * @internal
   */
  [Symbol.iterator](): never {
    throw this.#opaque("iteration");
  }

  #opaque(name: string): Error {
    const problem = `is ${shown(this)}, whose contents the library holds; ${this.wayOut}`;
    return within(name, () => refusal("argument", "this", problem));
  }

  /**
   * How to get at the contents, for messages.
   * @internal
   */
  protected abstract get wayOut(): string;

  /** @internal */
  handle(argument = "this"): Pointer {
    if (this.#released) throw refusal("argument", argument, "was released");
    return this.#lease.handle;
  }

  /**
   * `handle`, for a change that must not meet an asynchronous call, or one with that use.
   * @internal
   */
  idleHandle(argument = "this", use?: Use): Pointer {
    if (use ? this.#uses.includes(use) : this.busy) {
      throw refusal("argument", argument, "is in use by an asynchronous call; await that first");
    }
    return this.handle(argument);
  }

  /** @internal */
  protected get busy(): boolean {
    return this.#uses.length > 0;
  }

  /**
   * Holds off the release until the function that it gives is called.
   * @internal
   */
  borrow(use: Use): () => void {
    this.#uses.push(use);
    return () => {
      this.#uses.splice(this.#uses.lastIndexOf(use), 1);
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
      check(body(this.handle()));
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
