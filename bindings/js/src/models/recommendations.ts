// The lists of items that a recommender answers with.
import * as read from "../arguments.js";
import { engine } from "../engine/index.js";
import type { Pointer } from "../frame.js";
import { STW_ITEMS } from "../generated/constants.js";
import * as c from "../generated/functions.js";
import type { Tensor } from "../tensor.js";
import { type Encoded, idColumn } from "./columns.js";
import { decodeIds, type Id, type Ids } from "./ids.js";
import { ask, type Callee } from "./jobs.js";
import { ROW_COST, Rows } from "./rows.js";

/** Scoring this many items for one user costs about as much as a character of text does. */
const ITEMS_PER_COST = 16;

export interface ScoreOptions<Scores extends boolean = boolean> {
  /** Give `{ item, score }` in place of each item. */
  scores?: Scores | undefined;
}

export interface RecommendOptions<Scores extends boolean = boolean> extends ScoreOptions<Scores> {
  /** The items to choose among. Those that the model lacks are passed over. */
  candidates?: Ids | undefined;
}

export interface Scored<Item = Id> {
  item: Item;
  score: number;
}

/** Best first. */
export type Recommendations<Item, Scores> = Scores extends true ? Scored<Item>[] : Item[];

export async function encodeCandidates(name: string, candidates: unknown): Promise<Encoded[]> {
  if (candidates === undefined) return [null, null];
  const rows = Rows.of(name, [idColumn("candidates")], [candidates]);
  return rows.passWhole((encoded) => Promise.resolve(encoded));
}

/** A reader for the outputs of a call. Without `counts`, they hold one list. */
export function listReader(options: ScoreOptions | undefined) {
  const wantsScores = read.flag(options?.scores ?? false, "scores");
  return (best: Tensor, lengths?: Tensor, scores?: Tensor, counts?: Tensor): unknown[][] => {
    const items = decodeIds(best, lengths);
    const values = wantsScores ? scores?.toArray("f32") : undefined;
    const entries = values ? items.map((item, at) => ({ item, score: values[at] })) : items;
    if (!counts) return [entries];
    let end = 0;
    return Array.from(counts.toArray("i32"), (count) => entries.slice(end, (end += count)));
  };
}

/** A function that gives a list of `k` items for each row, a slice of the rows at a time. */
export function searcher(
  model: Pointer,
  callee: Callee,
  k: unknown,
  options: ScoreOptions | undefined,
) {
  const [length, readLists] = [read.integer(k, "k"), listReader(options)];
  // Only WebAssembly scores the items on the caller's thread.
  const scored = engine.name === "wasm" ? c.stw_recommender_count(model, STW_ITEMS) : 0;
  const rowCost = ROW_COST * Math.max(1, Number(length)) + scored / ITEMS_PER_COST;
  return async (given: Rows, candidates: Encoded[]): Promise<unknown[][]> => {
    const lists: unknown[][][] = [];
    for (const slice of given.slices(rowCost)) {
      const search = (rows: Encoded[]) =>
        ask(given.name, callee, [model, ...rows, ...candidates, length], 4, readLists);
      lists.push(await slice.pass(search));
    }
    return lists.flat();
  };
}
