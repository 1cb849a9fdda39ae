// When handles are released, if not by hand: at the end of a scope, or after a garbage collection.
//
// An owner starts in `young`, which costs next to nothing. Only one that outlives its synchronous
// run, or many later owners, is handed to the collector.
import { host } from "./engine/index.js";
import type { Pointer } from "./frame.js";
import { STW_LIVE_BYTES } from "./generated/constants.js";
import { stw_memory_count } from "./generated/functions.js";

/** One reference to a C object. It does not point to its owner, and so can outlive it. */
export interface Lease {
  /** 0 once it has ended. */
  handle: Pointer;
  readonly free: (handle: Pointer) => void;
  watched: WeakRef<Owner> | undefined;
  /** Which of the open scopes releases it, counted from the outermost. 0 is none. */
  depth: number;
}

export interface Owner {
  readonly lease: Lease;
  release(): void;
}

const MOST_YOUNG = 1024;
// A collection takes some 10 ms, so it waits for this many bytes or handles, and then for twice
// what the last one left.
const LEAST_BYTES = 128 * 2 ** 20;
const LEAST_HANDLES = 100_000;

const young: Owner[] = [];
const old = new Set<Lease>();
/** Made in the open scopes. No scope releases a follower that leaves its leader alive. */
const ties: { follower: Lease; leader: Lease }[] = [];
const finalizers = new FinalizationRegistry(end);
let scopeDepth = 0;
let ageingQueued = false;
let mostBytes = LEAST_BYTES;
let mostHandles = LEAST_HANDLES;

export function newLease(handle: Pointer, free: (handle: Pointer) => void): Lease {
  return { handle, free, watched: undefined, depth: scopeDepth };
}

export function end(lease: Lease): void {
  const { handle } = lease;
  if (!handle) return;
  lease.handle = 0;
  if (lease.watched) {
    old.delete(lease);
    finalizers.unregister(lease);
  }
  lease.free(handle);
}

/** Hands an owner to the collector. From then on no scope releases it. */
export function watch(owner: Owner): void {
  const { lease } = owner;
  if (!lease.handle || lease.watched) return;
  lease.depth = 0;
  lease.watched = new WeakRef(owner);
  old.add(lease);
  finalizers.register(owner, lease, lease);
}

function age(): void {
  young.forEach(watch);
  young.length = 0;
}

function ageAfterThisRun(): void {
  if (ageingQueued) return;
  ageingQueued = true;
  queueMicrotask(() => {
    ageingQueued = false;
    age();
  });
}

export function releaseAll(): void {
  age();
  for (const lease of old) {
    const owner = lease.watched?.deref();
    if (owner) owner.release();
    else end(lease);
  }
}

/** Releases what has no owner left, where the host can tell now. True if there was any. */
export function collect(): boolean {
  if (scopeDepth === 0) age();
  const before = old.size;
  if (before > 0 && host.collectGarbage) {
    host.collectGarbage();
    for (const lease of old) if (!lease.watched?.deref()) end(lease);
  }
  mostBytes = Math.max(LEAST_BYTES, 2 * stw_memory_count(STW_LIVE_BYTES));
  mostHandles = Math.max(LEAST_HANDLES, 2 * old.size);
  return old.size < before;
}

/** No collector sees the library's memory, so its growth has to ask for one. */
function relieve(): void {
  ageAfterThisRun();
  if (young.length > MOST_YOUNG) age();
  if (old.size > mostHandles || stw_memory_count(STW_LIVE_BYTES) > mostBytes) collect();
}

export function track(owner: Owner): void {
  young.push(owner);
  if (scopeDepth === 0) relieve();
}

/** Lets `followers` outlive every scope that `leader` outlives. */
export function tie(followers: readonly Owner[], leader: Owner | undefined): void {
  if (scopeDepth === 0 || !leader) return;
  for (const { lease } of followers) ties.push({ follower: lease, leader: leader.lease });
}

/** Where a scope's own owners and ties start. */
export interface Mark {
  readonly owners: number;
  readonly ties: number;
}

export function enterScope(): Mark {
  scopeDepth += 1;
  return { owners: young.length, ties: ties.length };
}

/** Releases the owners that were made since `mark`. Those in `kept` pass to the outer scope. */
export function leaveScope(mark: Mark, kept: ReadonlySet<unknown> | undefined): void {
  const outer = scopeDepth - 1;
  const made = young.splice(mark.owners);
  for (const owner of made) {
    if (kept?.has(owner)) owner.lease.depth = Math.min(owner.lease.depth, outer);
  }
  for (const each of ties.splice(mark.ties)) {
    const { follower, leader } = each;
    follower.depth = Math.min(follower.depth, leader.depth);
    if (follower.depth > 0 && follower.depth <= outer) ties.push(each);
  }
  for (const owner of made) {
    if (owner.lease.depth > outer) owner.release();
    else if (!owner.lease.watched) young.push(owner);
  }
  scopeDepth = outer;
  if (outer === 0 && young.length > mark.owners) relieve();
}
