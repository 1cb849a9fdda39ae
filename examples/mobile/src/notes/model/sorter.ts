// Suggests labels, with the library's classifier. That knows a label only by its place among the
// names, so a renamed one needs no learning.
import * as sw from "strewn";

import { labelCounts, type Note } from "../book/note.ts";
import { TERM_TABLE_FORMAT, TermTable } from "./term-table.ts";

/** That of a file with no model, since its notes have fewer than two labels. */
const BLANK_FORMAT = "pocket-notes-2";
// A light one, whatever the first notes suggest, so that each later note can move the model.
const PENALTY = 0.3;
// A larger model is quantised and grows no more, so that its backup is small enough to restore.
const MAX_BYTES = 32_000_000;
// To be suggested, a label must beat the next by this factor, and also its own odds with no words.
const MIN_LEAD = 1.2;

export type Suggestion = sw.Guess<string>;

/** A `TextClassifier`, or an older file's `TermTable` until the notes change. */
interface Model {
  readonly labels: readonly number[];
  predict(texts: string[], options: { k: number }): Promise<sw.Guess<number>[][]>;
  toArchive(): sw.Archive;
  release(): void;
}

function modelIn(archive: sw.Archive): Model | undefined {
  const { format } = archive.metadata();
  if (format === BLANK_FORMAT) return undefined;
  if (format === TERM_TABLE_FORMAT) return new TermTable(archive);
  return sw.TextClassifier.fromArchive<number>(archive);
}

function textsOf(notes: Note[]): string[] {
  return notes.map(({ text }) => text.toWellFormed());
}

function isLarge(model: sw.TextClassifier): boolean {
  return model.saveBytes().length > MAX_BYTES;
}

function oddsOf(probability: number): number {
  return probability / (1 - probability);
}

export class Sorter {
  private constructor(
    private names: string[],
    private readonly model?: Model,
  ) {}

  static blank(): Sorter {
    return new Sorter([]);
  }

  static async fit(filed: Note[], options?: sw.FitOptions): Promise<Sorter> {
    const names = [...labelCounts(filed).keys()];
    if (names.length < 2) return Sorter.blank();
    const labels = filed.map(({ label }) => names.indexOf(label!));
    const model = await sw.TextClassifier.fit(textsOf(filed), labels, {
      penalty: PENALTY,
      ...options,
    });
    if (!isLarge(model)) return new Sorter(names, model);
    return new Sorter(names, await model.quantize(4).finally(() => model.release()));
  }

  static fromArchive(archive: sw.Archive): Sorter {
    const names: string[] = JSON.parse(archive.metadata().labels);
    const model = modelIn(archive);
    const labels = model?.labels ?? [];
    const isSound =
      names.length === labels.length && labels.every((label) => typeof names[label] === "string");
    if (isSound) return new Sorter(names, model);
    model?.release();
    throw new Error("the names do not fit the model's labels");
  }

  toArchive(): sw.Archive {
    const archive = this.model?.toArchive() ?? new sw.Archive({}, { format: BLANK_FORMAT });
    archive.setMetadata("labels", JSON.stringify(this.names));
    return archive;
  }

  /** `names` gives new names by the old ones. */
  rename(names: Map<string, string>): void {
    this.names = this.names.map((name) => names.get(name) ?? name);
  }

  /** Whether `learn` takes these: it is a classifier, with their labels and room to grow. */
  canLearn(filed: Note[]): boolean {
    const hasLabels = filed.every(({ label }) => this.names.includes(label!));
    return this.model instanceof sw.TextClassifier && hasLabels && !isLarge(this.model);
  }

  /** Learns notes that are newly filed. */
  learn(filed: Note[]): Promise<void> {
    const labels = filed.map(({ label }) => this.names.indexOf(label!));
    return (this.model as sw.TextClassifier).learn(textsOf(filed), labels);
  }

  /** By the notes' texts, the likeliest label of those for which one stands out. */
  async suggest(notes: Note[]): Promise<Map<string, Suggestion>> {
    const suggestions = new Map<string, Suggestion>();
    if (!this.model || this.names.length < 2) return suggestions;
    const guesses = await this.model.predict(textsOf(notes), { k: 2 });
    const [wordless] = await this.model.predict([""], { k: this.names.length });
    const priors = new Map(wordless.map(({ label, probability }) => [label, probability]));
    guesses.forEach(([{ label, probability }, next], row) => {
      if (probability <= MIN_LEAD * next.probability) return;
      if (oddsOf(probability) <= MIN_LEAD * oddsOf(priors.get(label)!)) return;
      suggestions.set(notes[row].text, { label: this.names[label], probability });
    });
    return suggestions;
  }

  release(): void {
    this.model?.release();
  }
}
