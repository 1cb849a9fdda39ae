// The model: a table with a row for each term and a column for each label. A text's scores are the
// sum of its terms' rows, so a step costs what the texts in it cost.
import * as sw from "strewn";

import { labelCounts, type Note } from "../book/note.ts";
import { termsOf } from "./terms.ts";

const UNKNOWN_ROW = 0;
// The table stays near 26 MB: with more labels, it takes fewer terms.
const MAX_ROWS = 200_000;
const MAX_CELLS = 6_400_000;
const BATCH = 16;
const LEARNING_RATE = 1;
// Thousands of notes need fewer epochs than a handful.
const MAX_EPOCHS = 20;
const MAX_STEPS = 2000;
const CORRECTION_STEPS = 12;
// How many times likelier than the next a label must be, to be suggested.
const MIN_LEAD = 1.3;

export interface Suggestion {
  label: string;
  probability: number;
}

function drawn<T>(items: T[], count: number): T[] {
  const order = sw.scope(() => sw.randomPermutation(items.length).toArray("i32"));
  return Array.from(order.subarray(0, count), (place) => items[place]);
}

function maxRows(labelCount: number): number {
  return Math.min(MAX_ROWS, MAX_CELLS / labelCount);
}

export class Sorter {
  private constructor(
    private labels: string[],
    private readonly vocabulary: sw.KeyMap<"string">,
    private table: sw.Tensor,
  ) {}

  static blank(): Sorter {
    return new Sorter([], new sw.KeyMap("string"), sw.full([1, 0], 0));
  }

  static load(archive: sw.Archive): Sorter {
    const labels: string[] = JSON.parse(archive.metadata().labels);
    const vocabulary = sw.KeyMap.load(archive, "vocabulary.") as sw.KeyMap<"string">;
    const table = archive.tensor("table");
    const isSound =
      labels.every((label) => typeof label === "string") &&
      vocabulary.type === "string" &&
      `${table.dtype} ${table.shape}` === `f32 ${[vocabulary.rowCount, labels.length]}` &&
      Number.isFinite(sw.sum(table).item());
    if (!isSound) throw new Error("the table does not fit its labels and terms");
    return new Sorter(labels, vocabulary, table);
  }

  save(archive: sw.Archive): void {
    archive.setMetadata("labels", JSON.stringify(this.labels));
    archive.setTensor("table", this.table);
    this.vocabulary.save(archive, "vocabulary.");
  }

  /** Learns the filed notes, and yields the share that is done. */
  *learn(filed: Note[]): Generator<number> {
    this.#grow(filed);
    const epochs = Math.min(MAX_EPOCHS, Math.floor((MAX_STEPS * BATCH) / filed.length));
    for (let epoch = 0; epoch < epochs; epoch++) {
      const order = drawn(filed, filed.length);
      for (let start = 0; start < order.length; start += BATCH) {
        this.#step(order.slice(start, start + BATCH));
        yield (epoch + start / order.length) / epochs;
      }
    }
  }

  /** `names` gives new names by the old ones. */
  rename(names: Map<string, string>): void {
    this.labels = this.labels.map((label) => names.get(label) ?? label);
  }

  /** Whether corrections can bring it to these labels: they drop none, and add only what fits. */
  canReach(labels: Map<string, unknown>): boolean {
    return (
      this.labels.every((label) => labels.has(label)) &&
      (labels.size === this.labels.length || this.vocabulary.rowCount <= maxRows(labels.size))
    );
  }

  /** Learns some of the filed notes, each among others, so that those are not forgotten. */
  correct(changed: Note[], filed: Note[]): void {
    this.#grow(changed);
    for (const note of changed) {
      const others = filed.filter((other) => other !== note);
      for (let step = 0; step < CORRECTION_STEPS; step++)
        this.#step([note, ...drawn(others, BATCH - 1)]);
    }
  }

  /** By the notes' texts, the likeliest label of those for which one stands out. */
  suggest(notes: Note[]): Map<string, Suggestion> {
    const suggestions = new Map<string, Suggestion>();
    if (this.labels.length < 2) return suggestions;
    sw.scope(() => {
      const { values, positions } = sw.topK(sw.softmax(sw.noGrad(() => this.#scores(notes))), 2);
      const [best, places] = [values.toArray("f32"), positions.toArray("i32")];
      notes.forEach(({ text }, row) => {
        if (best[2 * row] <= MIN_LEAD * best[2 * row + 1]) return;
        suggestions.set(text, { label: this.labels[places[2 * row]], probability: best[2 * row] });
      });
    });
    return suggestions;
  }

  release(): void {
    this.vocabulary.release();
    this.table.release();
  }

  #scores(notes: Note[]): sw.Tensor {
    const bags = notes.map(({ text }) => termsOf(text));
    let end = 0;
    const offsets = Int32Array.from(bags, (bag) => (end += bag.length) - bag.length);
    const weights = new Float32Array(end);
    bags.forEach((bag, row) =>
      weights.fill(bag.length ** -0.5, offsets[row], offsets[row] + bag.length),
    );
    const ids = this.vocabulary.find(bags.flat());
    return sw.embeddingBag(this.table, ids, "sum", { offsets, weights, paddingIndex: UNKNOWN_ROW });
  }

  #step(notes: Note[]): void {
    sw.scope(() => {
      this.table.requiresGrad = true;
      const answers = notes.map(({ label }) => this.labels.indexOf(label!));
      sw.crossEntropy(this.#scores(notes), answers, { reduce: "sum" }).backward();
      // Plain SGD has no state to keep.
      new sw.Optimizer("sgd", [this.table], { learningRate: LEARNING_RATE }).step();
    });
  }

  /** Adds zeros for the notes' new terms and labels. */
  #grow(notes: Note[]): void {
    this.labels = [...new Set([...this.labels, ...labelCounts(notes).keys()])];
    for (const { text } of notes) {
      if (this.vocabulary.rowCount < maxRows(this.labels.length))
        this.vocabulary.add(termsOf(text));
    }
    const [rows, columns] = this.table.shape;
    const grown = sw.full([this.vocabulary.rowCount, this.labels.length], 0);
    sw.scope(() =>
      sw.noGrad(() =>
        sw.copyInto(sw.slice(sw.slice(grown, 0, 0, rows), 1, 0, columns), this.table),
      ),
    );
    this.table.release();
    this.table = grown;
  }
}
