// A model's input, which is handled a slice at a time so that other tasks can run in between.
import { refusal, within } from "../call.js";
import type { TypedArray } from "../dtypes.js";
import { engine } from "../engine/index.js";
import { nextTask } from "../engine/tasks.js";
import { shown, StrewnError } from "../errors.js";
import type { Column, Encoded, Values } from "./columns.js";
import { isId } from "./ids.js";

/** Costs are counted in characters of text. This is what a row costs besides its own. */
export const ROW_COST = 8;

/** What takes some milliseconds of the caller's thread, which natively only encodes the rows. */
export function sliceCost(): number {
  return engine.name === "native" ? 2 ** 18 : 2 ** 15;
}

export function costOf(value: unknown): number {
  return typeof value === "string" ? value.length : 0;
}

/** A copy, which the caller's later changes do not reach. A lone value is a column of one. */
function copied(given: unknown, { name, isOptional }: Column): Values | undefined {
  if (given === undefined && isOptional) return undefined;
  if (isId(given)) return [given];
  if (Array.isArray(given)) return (given as unknown[]).slice();
  // A Buffer's own `slice` gives a view.
  if (ArrayBuffer.isView(given) && "length" in given) {
    return Uint8Array.prototype.slice.call(given);
  }
  throw refusal("argument", name, `is ${shown(given)}, not an array`);
}

function concatenated(pieces: Encoded[]): Encoded {
  const filled = pieces.filter((piece): piece is TypedArray => Boolean(piece?.length));
  const [first] = filled;
  if (!first) return pieces[0] ?? null;
  const length = filled.reduce((sum, piece) => sum + piece.length, 0);
  const whole = new (first.constructor as new (length: number) => TypedArray)(length);
  let end = 0;
  for (const piece of filled) whole.set(piece as never, (end += piece.length) - piece.length);
  return whole;
}

/** Columns of one length. */
export class Rows {
  /** `name` is that of the call, and `start` the number of its rows that come before these. */
  constructor(
    readonly name: string,
    private readonly columns: readonly Column[],
    private readonly values: readonly (Values | undefined)[],
    private readonly start = 0,
  ) {}

  /** From what the caller gave for each column. */
  static of(name: string, columns: readonly Column[], given: readonly unknown[]): Rows {
    return within(name, () => {
      const values = columns.map((column, place) => copied(given[place], column));
      const rows = new Rows(name, columns, values);
      columns.forEach((column, place) => {
        const length = values[place]?.length ?? rows.count;
        if (length === rows.count) return;
        const problem = `has ${length} rows, and ${columns[0]?.name} has ${rows.count}`;
        throw refusal("shape", column.name, problem);
      });
      return rows;
    });
  }

  get count(): number {
    return this.values[0]?.length ?? 0;
  }

  /** With no rows, it gives one empty slice. */
  *slices(rowCost = ROW_COST): Generator<Rows> {
    const { values, count } = this;
    const maxCost = sliceCost();
    let end = 0;
    do {
      const start = end;
      for (let cost = 0; end < count && cost < maxCost; end++) {
        cost += rowCost + costOf(values[0]?.[end]);
      }
      const sliced = values.map((column) => column?.slice(start, end));
      yield new Rows(this.name, this.columns, sliced, this.start + start);
    } while (end < count);
  }

  /** The C arguments of all the columns, in order. */
  encode(): Encoded[] {
    return within(this.name, () =>
      this.columns.flatMap((column, place) => {
        const values = this.values[place];
        return values ? column.encode(values) : [null];
      }),
    );
  }

  /** Calls `use` with the encoded rows. An error gives its row's place in the whole input. */
  async pass<T>(use: (encoded: Encoded[]) => T | Promise<T>): Promise<T> {
    try {
      return await use(this.encode());
    } catch (error) {
      throw this.#located(error);
    }
  }

  /** `pass` for any number of rows, which are encoded in slices and then used all at once. */
  async passWhole<T>(use: (encoded: Encoded[]) => Promise<T>): Promise<T> {
    const pieces: Encoded[][] = [];
    for (const slice of this.slices()) {
      if (slice.count === this.count) return this.pass(use);
      pieces.push(await slice.pass((encoded) => encoded));
      await nextTask();
    }
    const [first = []] = pieces;
    const whole = first.map((_, place) =>
      concatenated(pieces.map((piece) => piece[place] ?? null)),
    );
    return use(whole).catch((error: unknown) => {
      throw this.#located(error);
    });
  }

  #located(error: unknown): unknown {
    if (!(error instanceof StrewnError) || error.position < 0) return error;
    const { code, message, argument, position } = error;
    const place = this.columns.findIndex(({ name }) => name === argument);
    const values = this.values[place];
    if (!values) return error;
    const row = this.start + (this.columns[place]?.rowOf?.(values, position) ?? position);
    const reworded = message.replace(`${argument}[${position}]`, `${argument}[${row}]`);
    return Object.assign(new StrewnError(code, reworded), error, { position: row });
  }
}
