import type { Archive } from "../archive.js";
import * as read from "../arguments.js";
import { context, within } from "../call.js";
import { Embedder } from "../embedder.js";
import { loadFile, type PathOrUrl } from "../files.js";
import type { Pointer } from "../frame.js";
import * as constants from "../generated/constants.js";
import * as c from "../generated/functions.js";
import { bitsOf } from "../job.js";
import { Layout } from "../options.js";
import { Adopted, instance } from "../resource.js";
import { detached } from "../scope.js";
import type { Texts } from "../strings.js";
import type { Tensor } from "../tensor.js";
import { labelColumn, textColumn } from "./columns.js";
import { CONTROLS, Fit, type FitOptions } from "./fit.js";
import { type Answered, forEach, type Id, type Ids } from "./ids.js";
import { ask, figures, run } from "./jobs.js";
import { Model, ModelLoader, producedIds } from "./model.js";
import { Rows } from "./rows.js";
import { slicesOf, type Stream } from "./streams.js";

/** A label for each text, or for a multi-label model an array of them. */
export type Labels = Ids | readonly (readonly Id[])[];

export interface LabelledText {
  readonly text: string;
  readonly label: Id | readonly Id[];
}

export interface ClassifierOptions extends FitOptions {
  /** One with a static table to start from, which helps most with few texts. */
  embedder?: Embedder | undefined;
}
const OPTIONS = new Layout(c.stw_text_classifier_options_init, {
  seed: "integer",
  epochs: "integer",
  penalty: "real",
});

export interface GuessOptions {
  /** The most labels for each text, or 0 for those of the model's answer. By default all. */
  k?: number | undefined;
  /** The least probability of a label. Default 0. */
  threshold?: number | undefined;
}

export interface Guess<Label = Id> {
  label: Label;
  probability: number;
}

export interface ClassifierFigures {
  texts: number;
  /** How many texts have a label that the model lacks. They count as wrong. */
  unknown: number;
  /** The share of the texts whose answer is exactly their labels. */
  accuracy: number;
  precision: number;
  recall: number;
  macroF1: number;
}
const readFigures = figures<keyof ClassifierFigures>({
  texts: constants.STW_CLASSIFIER_TEXTS,
  unknown: constants.STW_CLASSIFIER_UNKNOWN,
  accuracy: constants.STW_CLASSIFIER_ACCURACY,
  precision: constants.STW_CLASSIFIER_PRECISION,
  recall: constants.STW_CLASSIFIER_RECALL,
  macroF1: constants.STW_CLASSIFIER_MACRO_F1,
});

type AnswerTo<Given> = Given extends readonly (infer Label)[] ? Answered<Label>[] : Answered<Given>;
type LabelIn<Answer> = Answer extends (infer Label)[] ? Label : Answer;

/** Learns to label texts in any script. `Answer` is a label, or for several an array of them. */
export class TextClassifier<Answer extends Id | Id[] = Id | Id[]> extends Model {
  /** Whether it gives each text any number of labels, since it was fitted to arrays of them. */
  readonly isMultiLabel: boolean;
  #labels: readonly Id[] = [];

  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, "stw_text_classifier");
    this.isMultiLabel = c.stw_text_classifier_is_multi_label(adopted.handle) !== 0;
    this.#readLabels(adopted.handle);
  }

  /** Trains a new model. */
  static fit<Given extends Labels>(
    texts: readonly string[],
    labels: Given,
    options?: ClassifierOptions,
  ): Promise<TextClassifier<AnswerTo<Given[number]>>> {
    const name = "TextClassifier.fit";
    return detached(train(name, () => labelled(name, texts, labels).slices(), options));
  }

  /** `fit` for a stream, which is read once and never held whole. */
  static fitRows<Row extends LabelledText>(
    rows: Stream<Row>,
    options?: ClassifierOptions,
  ): Promise<TextClassifier<AnswerTo<Row["label"]>>> {
    const name = "TextClassifier.fitRows";
    const slices = () => slicesOf(name, [textColumn(), labelColumn()], rows, options?.signal);
    return detached(train(name, slices, options));
  }

  /** Reads a model, given its path or URL. The native engine maps a file. */
  static load<Answer extends Id | Id[] = Id | Id[]>(
    path: PathOrUrl,
  ): Promise<TextClassifier<Answer>> {
    return loadFile(LOADER, path) as Promise<TextClassifier<Answer>>;
  }

  static loadBytes<Answer extends Id | Id[] = Id | Id[]>(
    bytes: Uint8Array | ArrayBuffer,
  ): TextClassifier<Answer> {
    return LOADER.fromBytes(bytes) as TextClassifier<Answer>;
  }

  /** Entries that are not the model's are passed over. */
  static fromArchive<Answer extends Id | Id[] = Id | Id[]>(
    archive: Archive,
  ): TextClassifier<Answer> {
    return LOADER.fromArchive(archive) as TextClassifier<Answer>;
  }

  /** New ones are added at the end. */
  get labels(): readonly LabelIn<Answer>[] {
    return this.#labels as readonly LabelIn<Answer>[];
  }

  /** Each text's best label, or for a multi-label model all that apply. */
  predict(text: string): Promise<Answer>;
  predict(texts: readonly string[]): Promise<Answer[]>;
  /** Each text's most probable labels, best first. */
  predict(text: string, options: GuessOptions): Promise<Guess<LabelIn<Answer>>[]>;
  predict(texts: readonly string[], options: GuessOptions): Promise<Guess<LabelIn<Answer>>[][]>;
  predict(texts: Texts, options?: GuessOptions): Promise<unknown> {
    return this.task("predict", async (model) => {
      read.onlyKeys(options, ["k", "threshold"]);
      const { k = Infinity, threshold = 0 } = options ?? { k: 0 };
      const settings = [read.integer(k, "k"), bitsOf(read.real(threshold, "threshold"))];
      const answers: unknown[] = [];
      for (const slice of Rows.of("predict", [textColumn()], [texts]).slices()) {
        const lists = await slice.pass((rows) =>
          ask(
            "predict",
            "stw_text_classifier_predict",
            [model, ...rows, ...settings],
            2,
            (...out) => this.#guesses(model, ...out),
          ),
        );
        for (const guesses of lists) answers.push(options ? guesses : this.#answer(guesses));
      }
      return forEach(texts, answers);
    });
  }

  /** Learns more texts, whose words and labels may be new. */
  learn(texts: Texts, labels: Id | Labels): Promise<void> {
    const change = (model: Pointer) => {
      const given = labelled("learn", texts, labels);
      return this.inTurn(async () => {
        await given.passWhole((rows) =>
          run("learn", "stw_text_classifier_learn", [model, ...rows]),
        );
        this.#readLabels(model);
      });
    };
    return this.task("learn", change, "change");
  }

  /** Compares the model's answers with the labels. */
  evaluate(texts: Texts, labels: Id | Labels): Promise<ClassifierFigures> {
    return this.task("evaluate", (model) =>
      labelled("evaluate", texts, labels).passWhole((rows) =>
        ask("evaluate", "stw_text_classifier_evaluate", [model, ...rows], 1, readFigures),
      ),
    );
  }

  #readLabels(model: Pointer): void {
    if (c.stw_text_classifier_label_count(model) === this.#labels.length) return;
    const list = (...out: [Pointer, Pointer]) =>
      c.stw_text_classifier_labels(context(), model, ...out);
    this.#labels = Object.freeze(within("labels", () => producedIds(list)));
  }

  /** Names the labels, and leaves out each row's padding. */
  #guesses(model: Pointer, placeTensor: Tensor, probabilityTensor?: Tensor): Guess[][] {
    const [length = 0, k = 0] = placeTensor.shape;
    const [places, probabilities] = [placeTensor.toArray("i32"), probabilityTensor?.toArray("f32")];
    // An answer can come from a change whose own promise has not settled yet.
    if (places.some((place) => place >= this.#labels.length)) this.#readLabels(model);
    return Array.from({ length }, (_, row) => {
      const guesses: Guess[] = [];
      for (let at = row * k; at < (row + 1) * k; at++) {
        const label = this.#labels[places[at] ?? -1];
        if (label === undefined) break;
        guesses.push({ label, probability: probabilities?.[at] ?? NaN });
      }
      return guesses;
    });
  }

  #answer(guesses: Guess[]): Id | Id[] | undefined {
    return this.isMultiLabel ? guesses.map(({ label }) => label) : guesses[0]?.label;
  }
}

function labelled(name: string, texts: unknown, labels: unknown): Rows {
  const given = typeof texts === "string" ? [[texts], [labels]] : [texts, labels];
  return Rows.of(name, [textColumn(), labelColumn()], given);
}

async function train<Answer extends Id | Id[]>(
  name: string,
  slices: () => Generator<Rows> | AsyncGenerator<Rows>,
  options: ClassifierOptions | undefined,
): Promise<TextClassifier<Answer>> {
  const fit = within(name, () => {
    const struct = OPTIONS.fill(options, ["embedder", ...CONTROLS]);
    const given = options?.embedder;
    const embedder =
      given === undefined ? 0 : instance(given, "embedder", Embedder).handle("embedder");
    const begin = (out: Pointer) =>
      c.stw_text_classifier_begin_fit(context(), embedder, struct, out);
    return new Fit(name, begin, options);
  });
  try {
    await fit.add("stw_fit_add_texts", slices());
    return new TextClassifier(new Adopted(await fit.finish("stw_text_classifier_finish_fit")));
  } finally {
    fit.release();
  }
}

const LOADER = new ModelLoader(
  "TextClassifier",
  "stw_text_classifier",
  (handle) => new TextClassifier(new Adopted(handle)),
);
