// Reads the model in backups of the format "pocket-notes-1": a table with a row for each term and a
// column for each label. It only answers, and those files depend on its terms staying as they are.
import * as sw from "strewn";

export const TERM_TABLE_FORMAT = "pocket-notes-1";

const GRAM = 4;
const UNKNOWN_ROW = 0;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Its words and their pieces. */
function termsOf(text: string): string[] {
  const terms = new Set<string>();
  for (const { segment } of segmenter.segment(
    text.normalize("NFKC").toLowerCase().toWellFormed(),
  )) {
    if (!/[\p{L}\p{N}\p{So}]/u.test(segment)) continue;
    const letters = [...`<${segment}>`];
    terms.add(letters.join(""));
    for (let end = GRAM; end <= letters.length; end++)
      terms.add(letters.slice(end - GRAM, end).join(""));
  }
  return [...terms];
}

/** It answers like a `TextClassifier` whose labels are the numbers of its columns. */
export class TermTable {
  readonly labels: number[];
  readonly #vocabulary: sw.KeyMap<"string">;
  readonly #table: sw.Tensor;

  constructor(archive: sw.Archive) {
    this.#vocabulary = sw.KeyMap.load(archive, "vocabulary.", "string");
    this.#table = archive.tensor("table");
    const { dtype, shape } = this.#table;
    const isSound =
      `${dtype} ${shape}` === `f32 ${[this.#vocabulary.rowCount, shape[1]]}` &&
      Number.isFinite(sw.sum(this.#table).item());
    if (!isSound) throw new Error("the table does not fit its terms");
    this.labels = [...Array(shape[1]).keys()];
    sw.keep(this.#vocabulary);
    sw.keep(this.#table);
  }

  async predict(texts: string[], { k }: { k: number }): Promise<sw.Guess<number>[][]> {
    const bags = texts.map(termsOf);
    let end = 0;
    const offsets = Int32Array.from(bags, (bag) => (end += bag.length) - bag.length);
    const weights = Float32Array.from(bags.flatMap((bag) => bag.map(() => bag.length ** -0.5)));
    return sw.scope(() => {
      const ids = this.#vocabulary.find(bags.flat());
      const options = { offsets, weights, paddingIndex: UNKNOWN_ROW };
      const best = sw.topK(sw.softmax(sw.embeddingBag(this.#table, ids, "sum", options)), k);
      const probabilities = best.values.toList(2);
      return best.positions
        .toList(2)
        .map((labels, row) =>
          labels.map((label, at) => ({ label, probability: probabilities[row][at] })),
        );
    });
  }

  toArchive(): sw.Archive {
    const archive = new sw.Archive({ table: this.#table }, { format: TERM_TABLE_FORMAT });
    this.#vocabulary.save(archive, "vocabulary.");
    return archive;
  }

  release(): void {
    this.#vocabulary.release();
    this.#table.release();
  }
}
