import { context, refusal, within } from "./call.js";
import { stw_context_capturing } from "./generated/functions.js";
import { enterScope, leaveScope, watch } from "./lifetimes.js";
import { instance, Resource } from "./resource.js";

/** The value, and all that its properties, elements and entries hold at any depth. */
function reachable(value: object): Set<unknown> {
  const found = new Set<object>([value]);
  for (const item of found) {
    if (item instanceof Resource || ArrayBuffer.isView(item)) continue;
    const inner: Iterable<unknown> =
      item instanceof Map || item instanceof Set ? item.values() : Object.values(item);
    for (const held of inner) if (typeof held === "object" && held) found.add(held);
  }
  return found;
}

const detachedPromises = new WeakSet<Promise<unknown>>();

/** Marks the promise of a call that has already taken all it needs from the scope and the context. */
export function detached<T>(promise: Promise<T>): Promise<T> {
  if (!stw_context_capturing(context())) detachedPromises.add(promise);
  return promise;
}

/** Calls `body`, but refuses one that goes on after an `await` or a `yield`, and misses the setting. */
export function synchronously<T>(name: string, body: () => T): T {
  if (Object.prototype.toString.call(body) === "[object Function]") {
    const result = body();
    if (!(result instanceof Promise) || detachedPromises.has(result)) return result;
    // It may well fail too, for the same cause, and that must not end the process.
    result.catch(() => undefined);
  }
  throw within(name, () =>
    refusal("argument", "body", "must be synchronous: a plain function, with no promise"),
  );
}

/**
 * Runs `body`, and releases what was made meanwhile, also if it throws. What it returns lives on,
 * alone or inside arrays, maps and objects, and so does what it passes to `keep`. So do the
 * parameters of an optimizer that lives on, and a table that replaces one that does.
 */
export function scope<T>(body: () => T): T {
  const mark = enterScope();
  let kept: Set<unknown> | undefined;
  try {
    const result = synchronously("scope", body);
    if (typeof result === "object" && result) kept = reachable(result);
    return result;
  } finally {
    leaveScope(mark, kept);
  }
}

/** Lets the resource outlive every scope that is open. */
export function keep<T extends Resource>(resource: T): T {
  watch(within("keep", () => instance(resource, "resource", Resource)));
  return resource;
}
