import * as read from "./arguments.js";
import { addressOf, reserve } from "./call.js";
import { type Pointer, SLOT_SIZE, storeInteger, storeReal } from "./frame.js";

/** How a field is read: as a plain kind, or as one of an enum's words. */
type Kind = "integer" | "real" | "flag" | Record<string, number>;

/** A C struct of options, whose fields follow `struct_size` in the order given. */
export class Layout {
  readonly #initialize: (options: Pointer, size: number) => void;
  readonly #fields = new Map<string, { offset: number; kind: Kind }>();

  constructor(initialize: (options: Pointer, size: number) => void, fields: Record<string, Kind>) {
    this.#initialize = initialize;
    for (const [name, kind] of Object.entries(fields)) {
      this.#fields.set(name, { offset: (this.#fields.size + 1) * SLOT_SIZE, kind });
    }
  }

  /** The struct, or null if `options` sets no field. `others` are keys that the caller reads. */
  fill(options: unknown, others: readonly string[] = []): Pointer {
    if (options === undefined) return 0;
    const given = read.record(options, "options");
    let struct = 0;
    for (const key in given) {
      const field = this.#fields.get(key);
      const value = given[key];
      if (!field) {
        if (!others.includes(key)) read.unknownKey(key, [...others, ...this.#fields.keys()]);
      } else if (value !== undefined) {
        struct ||= this.#defaults();
        store(struct + field.offset, field.kind, value, key);
      }
    }
    return struct && addressOf(struct);
  }

  #defaults(): number {
    const size = (this.#fields.size + 1) * SLOT_SIZE;
    const struct = reserve(size, "options");
    this.#initialize(addressOf(struct), size);
    return struct;
  }
}

function store(offset: number, kind: Kind, value: unknown, key: string): void {
  if (kind === "real") storeReal(offset, read.real(value, key));
  else if (kind === "flag") storeInteger(offset, read.flag(value, key));
  else if (kind === "integer") storeInteger(offset, read.integer(value, key));
  else storeInteger(offset, read.word(value, key, kind));
}
