// Adding rows to tables and dropping them, with their optimizer state and their key map.
import * as read from "./arguments.js";
import { check, context, operate, pointers, refusal } from "./call.js";
import type { Pointer } from "./frame.js";
import * as c from "./generated/functions.js";
import { KeyMap } from "./key-map.js";
import { type KeyOperands, keyOperands, type Keys, type KeyType } from "./keys.js";
import { tie } from "./lifetimes.js";
import { heldList, optional, sharedDtype } from "./operands.js";
import { Optimizer } from "./optimizer.js";
import { instance } from "./resource.js";
import * as results from "./results.js";
import { operand, type Tensor, type TensorLike } from "./tensor.js";

/** What follows the tables: it changes with them, as a whole or not at all. */
export interface RowOptions {
  optimizer?: Optimizer | undefined;
  keyMap?: KeyMap | undefined;
}

export interface AddRowsOptions<Type extends KeyType = KeyType> extends RowOptions {
  keyMap?: KeyMap<Type> | undefined;
  /** With a map: there is a new row for each of these that it lacks. */
  keys?: Keys[Type] | undefined;
  /**
   * One entry for each table. With a map, a first row for each key given or one for all, and by
   * default zeros. Without a map, the new rows.
   */
  values?: readonly (TensorLike | null)[] | undefined;
}

function followers({ optimizer, keyMap }: RowOptions): [optimizer: Pointer, map: Pointer] {
  return [
    optimizer ? instance(optimizer, "optimizer", Optimizer).idleHandle("optimizer") : 0,
    keyMap ? instance(keyMap, "keyMap", KeyMap).handle("keyMap") : 0,
  ];
}

function firstValues(tables: readonly Tensor[], values: AddRowsOptions["values"]): Pointer {
  if (values === undefined) return 0;
  if (read.length(values, "values") !== tables.length) {
    throw refusal("argument", "values", `has ${values.length} entries for ${tables.length} tables`);
  }
  const handles = tables.map((table, place) =>
    optional(values[place], "values", sharedDtype([table, values[place]])),
  );
  return pointers(handles, "values");
}

function newKeys({ keyMap, keys }: AddRowsOptions): KeyOperands {
  if (keys === undefined) return [0, 0];
  if (!keyMap) throw refusal("argument", "keys", "needs a keyMap");
  return keyOperands(keyMap.type, keys);
}

/** The new tables. A scope releases one only with the old table, the optimizer and the map. */
function successors<Given extends readonly Tensor[]>(
  slots: Pointer,
  tables: Given,
  { optimizer, keyMap }: RowOptions,
): results.OneForEach<Given> {
  const made = results.list(slots, tables);
  made.forEach((table, place) => tie([table], tables[place]));
  tie(made, optimizer);
  tie(made, keyMap);
  return made;
}

/** New tables with more rows, which take the place of the old ones in the optimizer. */
export function addRows<const Given extends readonly Tensor[], Type extends KeyType = KeyType>(
  tables: Given,
  options: AddRowsOptions<Type>,
): results.OneForEach<Given> {
  return operate("addRows", () => {
    read.onlyKeys(read.record(options, "options"), ["optimizer", "keyMap", "keys", "values"]);
    const list = heldList(tables, "tables");
    const values = firstValues(tables, options.values);
    const slots = results.slots(tables.length);
    const rest = [...followers(options), ...newKeys(options), slots] as const;
    check(c.stw_add_rows(context(), list, values, tables.length, ...rest));
    return successors(slots, tables, options);
  });
}

/** New tables without `rows`. The others close up, in their order. */
export function dropRows<const Given extends readonly Tensor[]>(
  tables: Given,
  rows: TensorLike,
  options: RowOptions = {},
): results.OneForEach<Given> {
  return operate("dropRows", () => {
    read.onlyKeys(options, ["optimizer", "keyMap"]);
    const list = heldList(tables, "tables");
    const dropped = operand(rows, "rows", "i64");
    const slots = results.slots(tables.length);
    check(c.stw_drop_rows(context(), list, tables.length, ...followers(options), dropped, slots));
    return successors(slots, tables, options);
  });
}
