// The model: a table with a row for each term and a column for each label. A text's scores are the
// sum of its terms' rows, so a step costs what the texts in it cost.
import * as sw from "strewn";

import { labelsOf, type Note } from "./notebook.ts";
import { termsOf } from "./terms.ts";

const UNKNOWN_ROW = 0;
const MOST_ROWS = 200_000;
const BATCH = 16;
const LEARNING_RATE = 1;
const EPOCHS = 20;
const CORRECTION_STEPS = 12;

export interface Suggestion {
  label: string;
  probability: number;
}

function drawn<T>(items: T[], count: number): T[] {
  const order = sw.scope(() => sw.randomPermutation(items.length).toArray("i32"));
  return Array.from(order.subarray(0, count), (place) => items[place]);
}

export class Sorter {
  #terms = new Map<string, string[]>();

  private constructor(
    private labels: string[],
    private readonly vocabulary: sw.KeyMap<"string">,
    private table: sw.Tensor,
  ) {}

  static blank(): Sorter {
    return new Sorter([], new sw.KeyMap("string"), sw.full([1, 0], 0));
  }

  static load(archive: sw.Archive): Sorter {
    const labels = JSON.parse(archive.metadata().labels);
    const vocabulary = sw.KeyMap.load(archive, "vocabulary.") as sw.KeyMap<"string">;
    return new Sorter(labels, sw.keep(vocabulary), sw.keep(archive.tensor("table")));
  }

  save(archive: sw.Archive): void {
    archive.setMetadata("labels", JSON.stringify(this.labels));
    archive.setTensor("table", this.table);
    this.vocabulary.save(archive, "vocabulary.");
  }

  /** Learns all filed notes, and yields the share that is done. */
  *learn(notes: Note[]): Generator<number> {
    const filed = notes.filter((note) => note.label);
    this.#grow(filed);
    for (let epoch = 0; epoch < EPOCHS; epoch++) {
      const order = drawn(filed, filed.length);
      for (let start = 0; start < order.length; start += BATCH) {
        this.#step(order.slice(start, start + BATCH));
        yield (epoch + start / order.length) / EPOCHS;
      }
    }
  }

  /** Learns one of the notes, among others, so that those are not forgotten. */
  correct(note: Note, notes: Note[]): void {
    const others = notes.filter((other) => other.label && other !== note);
    this.#grow([note]);
    for (let step = 0; step < CORRECTION_STEPS; step++)
      this.#step([note, ...drawn(others, BATCH - 1)]);
  }

  /** For each note its likeliest label, if that stands out. */
  suggest(notes: Note[]): (Suggestion | undefined)[] {
    if (this.labels.length < 2) return notes.map(() => undefined);
    return sw.scope(() => {
      const { values, positions } = sw.topK(sw.softmax(sw.noGrad(() => this.#scores(notes))), 2);
      const [best, places] = [values.toArray("f32"), positions.toArray("i32")];
      return notes.map((_, row) =>
        best[2 * row] > 1.3 * best[2 * row + 1]
          ? { label: this.labels[places[2 * row]], probability: best[2 * row] }
          : undefined,
      );
    });
  }

  release(): void {
    this.vocabulary.release();
    this.table.release();
  }

  #termsOf(text: string): string[] {
    if (!this.#terms.has(text)) this.#terms.set(text, termsOf(text));
    return this.#terms.get(text)!;
  }

  #scores(notes: Note[]): sw.Tensor {
    const bags = notes.map(({ text }) => this.#termsOf(text));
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
    for (const { text } of notes) {
      if (this.vocabulary.rowCount < MOST_ROWS) this.vocabulary.add(this.#termsOf(text));
    }
    this.labels = [...new Set([...this.labels, ...labelsOf(notes)])];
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
