import { Archive } from "./archive.js";
import * as read from "./arguments.js";
import { check, context, produce, refusal, within } from "./call.js";
import { shown } from "./errors.js";
import type { Pointer } from "./frame.js";
import { STW_KEYS_INTEGER, STW_KEYS_STRING } from "./generated/constants.js";
import * as c from "./generated/functions.js";
import { type KeyList, keyOperands, type Keys, type KeyType } from "./keys.js";
import { optional } from "./operands.js";
import { Layout } from "./options.js";
import { Adopted, instance, Resource } from "./resource.js";
import * as results from "./results.js";
import { scope } from "./scope.js";
import { decodeStrings } from "./strings.js";
import { adoptTensor, type Tensor, type TensorLike } from "./tensor.js";

const KEY_TYPES = { integer: STW_KEYS_INTEGER, string: STW_KEYS_STRING };

export interface KeyMapOptions {
  /** Rows that come first and have no key. The first of them is the unknown row. Default 1. */
  reservedRows?: number | undefined;
}
const KEY_MAP = new Layout(c.stw_key_map_options_init, { reservedRows: "integer" });

function create(type: unknown, options: unknown): Adopted {
  return within("KeyMap", () => {
    const number = read.word(type, "type", KEY_TYPES);
    const struct = KEY_MAP.fill(options);
    return new Adopted(produce((out) => c.stw_key_map_create(context(), number, struct, out)));
  });
}

/** The map that `make` writes at the address that it is given, which must be of any given `type`. */
export function producedKeyMap<Type extends KeyType>(
  make: (out: Pointer) => number,
  type?: Type,
): KeyMap<Type> {
  const map = new KeyMap<Type>(new Adopted(produce(make)));
  const stored = map.type;
  if (type === undefined || type === stored) return map;
  map.release();
  throw refusal("dtype", "type", `is ${shown(type)}, and the map has ${stored} keys`);
}

/** Gives each of a set of ids, 64-bit integers or strings, a row of a table. */
export class KeyMap<Type extends KeyType = KeyType> extends Resource {
  constructor(type: Type, keys?: Keys[Type], options?: KeyMapOptions);
  /** @internal */
  constructor(adopted: Adopted);
  constructor(type: Type | Adopted, keys?: Keys[Type], options?: KeyMapOptions) {
    super(type instanceof Adopted ? type : create(type, options), c.stw_key_map_release);
    if (keys !== undefined) this.add(keys);
  }

  /** The map that `save` put under this prefix. Keys of another type than `type` are an error. */
  static load<Type extends KeyType = KeyType>(
    archive: Archive,
    prefix: string,
    type?: Type,
  ): KeyMap<Type> {
    return within("KeyMap.load", () => {
      const source = instance(archive, "archive", Archive).handle("archive");
      const start = read.text(prefix, "prefix");
      return producedKeyMap((out) => c.stw_key_map_load(context(), source, start, out), type);
    });
  }

  /** Puts a copy into the archive, as tensors whose names start with `prefix`. */
  save(archive: Archive, prefix: string): void {
    this.call("save", (handle) => {
      const target = instance(archive, "archive", Archive).idleHandle("archive");
      check(c.stw_key_map_save(context(), handle, target, read.text(prefix, "prefix")));
    });
  }

  /** @internal */
  protected override get wayOut(): string {
    return "keys lists them, and save puts them into an archive";
  }

  copy(): KeyMap<Type> {
    return this.call("copy", (handle) =>
      producedKeyMap<Type>((out) => c.stw_key_map_copy(context(), handle, out)),
    );
  }

  get type(): Type {
    return (
      this.call("type", c.stw_key_map_type) === STW_KEYS_STRING ? "string" : "integer"
    ) as Type;
  }

  get reservedRows(): number {
    return this.call("reservedRows", c.stw_key_map_reserved_rows);
  }

  /** The rows of a table for this map: the reserved ones, and one for each key. */
  get rowCount(): number {
    return this.call("rowCount", c.stw_key_map_row_count);
  }

  /** The row of every key that the map lacks. With null, such a key is an error. */
  get unknownRow(): number | null {
    const row = this.call("unknownRow", (handle) => c.stw_key_map_unknown_row(context(), handle));
    return row < 0 ? null : row;
  }

  set unknownRow(row: number | null) {
    this.change("unknownRow", (handle) =>
      c.stw_key_map_set_unknown_row(context(), handle, read.integer(row ?? -1, "row")),
    );
  }

  /** Gives the next rows to the keys that the map lacks. `addRows` grows tables with it. */
  add(keys: Keys[Type]): void {
    this.change("add", (handle) =>
      c.stw_key_map_add(context(), handle, ...keyOperands(this.type, keys)),
    );
  }

  /** Each key's row, as i64. For a graph's inputs, use `Graph.findRows`. */
  find(keys: Keys[Type]): Tensor {
    return this.#lookUp("find", c.stw_key_map_find, keys);
  }

  /** Whether the map has each key, as bool. */
  contains(keys: Keys[Type]): Tensor {
    return this.#lookUp("contains", c.stw_key_map_contains, keys);
  }

  #lookUp(name: string, lookUp: typeof c.stw_key_map_find, keys: Keys[Type]): Tensor {
    return this.call(name, (handle) =>
      adoptTensor(
        produce((out) => lookUp(context(), handle, ...keyOperands(this.type, keys), out)),
      ),
    );
  }

  /** The keys of `rows`, or of all rows in order. Integers come back signed. */
  keys(rows?: TensorLike): KeyList[Type] {
    return this.call("keys", (handle) =>
      scope(() => {
        const slots = results.slots(2);
        const chosen = optional(rows, "rows", "i64");
        check(c.stw_key_map_keys(context(), handle, chosen, slots, results.slot(slots, 1)));
        const keys = results.one(slots);
        if (this.type === "integer") return keys.toArray("i64");
        return decodeStrings(keys, results.one(slots, 1));
      }),
    ) as KeyList[Type];
  }
}
