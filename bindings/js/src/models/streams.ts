// Gathers a stream of objects, one for each row, into slices of columns.
import { refusal, within } from "../call.js";
import { shown } from "../errors.js";
import { refusalAt } from "../strings.js";
import type { Column } from "./columns.js";
import { costOf, ROW_COST, Rows, sliceCost } from "./rows.js";

/** An array, a generator, or a stream of Node.js or of the web. */
export type Stream<Row> = Iterable<Row> | AsyncIterable<Row>;

function isStream(value: unknown): value is Stream<unknown> {
  if (typeof value !== "object" || value === null) return false;
  return Symbol.iterator in value || Symbol.asyncIterator in value;
}

/**
 * A row has the property `text` for the column "texts", and so on. The first row decides which
 * optional columns there are.
 */
export async function* slicesOf(
  name: string,
  columns: readonly Column[],
  stream: unknown,
  signal: { readonly aborted: boolean } | undefined,
): AsyncGenerator<Rows> {
  if (!isStream(stream)) {
    throw within(name, () => refusal("argument", "rows", `is ${shown(stream)}, not an iterable`));
  }
  const keys = columns.map((column) => column.name.slice(0, -1));
  let values: (unknown[] | undefined)[] | undefined;
  let [start, end, cost] = [0, 0, 0];
  const refused = (problem: string) => within(name, () => refusalAt("dtype", "rows", end, problem));

  for await (const given of stream) {
    if (signal?.aborted) return;
    if (typeof given !== "object" || !given) throw refused(`is ${shown(given)}, not an object`);
    const row = given as Record<string, unknown>;
    values ??= keys.map((key, at) => (columns[at]?.isOptional && !(key in row) ? undefined : []));
    for (const [place, key] of keys.entries()) {
      const [column, value] = [values[place], row[key]];
      if (column && value === undefined) throw refused(`has no ${key}`);
      if (!column && value !== undefined) throw refused(`has a ${key}, and the first row has none`);
      column?.push(value);
      cost += costOf(value);
    }
    end += 1;
    cost += ROW_COST;
    if (cost < sliceCost()) continue;
    yield new Rows(name, columns, values, start);
    values = values.map((column) => column && []);
    [start, cost] = [end, 0];
  }
  if (values && end > start) yield new Rows(name, columns, values, start);
}
