// What the published types must accept and refuse. The type checker runs this.
import * as sw from "strewn";

using table = sw.tensor([[1, 2]]);
export const ids: Int32Array = table.toArray("i32");
export const words: string[] = new sw.KeyMap("string").keys();
export const [grown]: [sw.Tensor] = sw.addRows([table], { values: [[[3, 4]]] });
const graph = sw.capture(({ ids }) => ({ rows: sw.take(table, ids) }), { ids });
export const rows: sw.Tensor = (await graph.runAsync({ ids })).rows;

// @ts-expect-error The graph has no such output.
graph.run({ ids }).columns;
// @ts-expect-error There is no such reduction.
sw.embeddingBag(table, ids, "median");
// @ts-expect-error The keys are strings.
new sw.KeyMap("string").find([1]);
// @ts-expect-error A copy would be changed in place.
sw.fill(ids, 0);
