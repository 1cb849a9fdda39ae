// What a recommender learns from: events, and the features of users and items.
import * as read from "../arguments.js";
import { refusal } from "../call.js";
import type { TypedArray } from "../dtypes.js";
import { shown } from "../errors.js";
import { type Column, idColumn, numberColumn } from "./columns.js";
import type { Id } from "./ids.js";
import { Rows } from "./rows.js";

/** One for each event. */
export type Numbers = number | readonly number[] | Exclude<TypedArray, BigInt64Array>;

export interface EventOptions {
  /** Without them, the events are implicit feedback, such as plays or purchases. */
  ratings?: Numbers | undefined;
  /** How much each event counts. 1 is usual, and 0 only marks an item as one that the user has. */
  weights?: Numbers | undefined;
}
export const EVENT_OPTIONS = ["ratings", "weights"];

export interface EventRow {
  readonly user: Id;
  readonly item: Id;
  readonly rating?: number;
  readonly weight?: number;
}

/** By user or by item, its features, such as "genre: comedy": a `Map`, pairs or a plain object. */
export type Features =
  Iterable<readonly [Id, readonly Id[]]> | Readonly<Record<string, readonly Id[]>>;

export function eventColumns(): Column[] {
  return [idColumn("users"), idColumn("items"), numberColumn("ratings"), numberColumn("weights")];
}

export function eventRows(name: string, users: unknown, items: unknown, more?: EventOptions): Rows {
  return Rows.of(name, eventColumns(), [users, items, more?.ratings, more?.weights]);
}

/** A row for each feature of each id. */
export function featureRows(name: string, given: unknown, argument: string): Rows {
  const isIterable = typeof given === "object" && given !== null && Symbol.iterator in given;
  const entries = isIterable ? given : Object.entries(read.record(given, argument));
  const [ids, features]: [unknown[], unknown[]] = [[], []];
  for (const entry of entries as Iterable<unknown>) {
    const [id, own] = read.array(entry, `an entry of ${argument}`);
    if (!Array.isArray(own)) {
      throw refusal("argument", argument, `has ${shown(own)} for ${shown(id)}, not an array`);
    }
    for (const feature of own) {
      ids.push(id);
      features.push(feature);
    }
  }
  return new Rows(name, [idColumn("ids"), idColumn("features")], [ids, features]);
}
