import type { Archive } from "../archive.js";
import * as read from "../arguments.js";
import { context, within } from "../call.js";
import type { Arrays } from "../dtypes.js";
import { loadFile, type PathOrUrl } from "../files.js";
import type { Integer, Pointer } from "../frame.js";
import * as constants from "../generated/constants.js";
import { STW_ITEMS, STW_USERS } from "../generated/constants.js";
import * as c from "../generated/functions.js";
import { Layout } from "../options.js";
import { Adopted } from "../resource.js";
import { detached } from "../scope.js";
import { idColumn } from "./columns.js";
import * as events from "./events.js";
import type { EventOptions, EventRow, Features } from "./events.js";
import { CONTROLS, Fit, type FitOptions } from "./fit.js";
import { type Answered, type ForEach, forEach, type Id, type Ids, isId } from "./ids.js";
import { ask, type Callee, figures, run } from "./jobs.js";
import { Model, ModelLoader, producedIds } from "./model.js";
import { encodeCandidates, listReader, searcher } from "./recommendations.js";
import type { Recommendations, RecommendOptions, ScoreOptions } from "./recommendations.js";
import { Rows } from "./rows.js";
import { slicesOf, type Stream } from "./streams.js";

export interface RecommenderOptions extends FitOptions {
  /** The length of a user's or an item's vector. By default the data decide. */
  width?: number | undefined;
  /** A user or an item that has features gets answers before it has any event. */
  userFeatures?: Features | undefined;
  itemFeatures?: Features | undefined;
}
const OPTIONS = new Layout(c.stw_recommender_options_init, {
  seed: "integer",
  width: "integer",
  epochs: "integer",
  penalty: "real",
});
const FEATURES = { userFeatures: STW_USERS, itemFeatures: STW_ITEMS };

export interface EvaluateOptions extends Pick<EventOptions, "ratings"> {
  /** The length of the lists that are judged. Default 10. */
  k?: number | undefined;
}

/** A figure that does not apply is NaN. */
export interface RecommenderFigures {
  /** How many the recall and the NDCG are the mean of. */
  users: number;
  rmse: number;
  recall: number;
  ndcg: number;
  /** Of the mean rating. */
  baselineRmse: number;
  /** Of the most popular items that each user lacks. */
  popularRecall: number;
  popularNdcg: number;
}
const readFigures = figures<keyof RecommenderFigures>({
  users: constants.STW_RECOMMENDER_USERS,
  rmse: constants.STW_RECOMMENDER_RMSE,
  recall: constants.STW_RECOMMENDER_RECALL,
  ndcg: constants.STW_RECOMMENDER_NDCG,
  baselineRmse: constants.STW_RECOMMENDER_BASELINE_RMSE,
  popularRecall: constants.STW_RECOMMENDER_POPULAR_RECALL,
  popularNdcg: constants.STW_RECOMMENDER_POPULAR_NDCG,
});

const DEFAULT_K = 10;

/** Learns from ratings or implicit feedback which items each user will like. */
export class Recommender<Item extends Id = Id> extends Model {
  /** Whether it learns ratings, and not implicit feedback. */
  readonly hasRatings: boolean;

  /** @internal */
  constructor(adopted: Adopted) {
    super(adopted, "stw_recommender");
    this.hasRatings = c.stw_recommender_has_ratings(adopted.handle) !== 0;
  }

  /** Trains a new model on events, each of a user and an item. */
  static fit<Items extends Ids>(
    users: Ids,
    items: Items,
    options?: RecommenderOptions & EventOptions,
  ): Promise<Recommender<Answered<Items[number]>>> {
    const name = "Recommender.fit";
    const slices = () => events.eventRows(name, users, items, options).slices();
    return detached(train(name, slices, options, events.EVENT_OPTIONS));
  }

  /** `fit` for a stream, which is read once. */
  static fitRows<Row extends EventRow>(
    rows: Stream<Row>,
    options?: RecommenderOptions,
  ): Promise<Recommender<Answered<Row["item"]>>> {
    const name = "Recommender.fitRows";
    const slices = () => slicesOf(name, events.eventColumns(), rows, options?.signal);
    return detached(train(name, slices, options, []));
  }

  /** Reads a model, given its path or URL. The native engine maps a file. */
  static load<Item extends Id = Id>(path: PathOrUrl): Promise<Recommender<Item>> {
    return loadFile(LOADER, path) as Promise<Recommender<Item>>;
  }

  static loadBytes<Item extends Id = Id>(bytes: Uint8Array | ArrayBuffer): Recommender<Item> {
    return LOADER.fromBytes(bytes) as Recommender<Item>;
  }

  /** Entries that are not the model's are passed over. */
  static fromArchive<Item extends Id = Id>(archive: Archive): Recommender<Item> {
    return LOADER.fromArchive(archive) as Recommender<Item>;
  }

  get userCount(): number {
    return this.call("userCount", (model) => c.stw_recommender_count(model, STW_USERS));
  }

  get itemCount(): number {
    return this.call("itemCount", (model) => c.stw_recommender_count(model, STW_ITEMS));
  }

  /** In the order in which it met them. */
  users(): Id[] {
    return this.#ids("users", STW_USERS);
  }

  items(): Item[] {
    return this.#ids("items", STW_ITEMS) as Item[];
  }

  hasUsers<Given extends Id | Ids>(users: Given): Promise<ForEach<Given, boolean>> {
    return this.#contains("hasUsers", STW_USERS, users);
  }

  hasItems<Given extends Id | Ids>(items: Given): Promise<ForEach<Given, boolean>> {
    return this.#contains("hasItems", STW_ITEMS, items);
  }

  /** Each pair's rating, or for implicit feedback its score in a recommendation. */
  predict(user: Id, item: Id): Promise<number>;
  predict(users: Ids, items: Ids): Promise<Arrays["f32"]>;
  predict(users: Id | Ids, items: Id | Ids): Promise<unknown> {
    return this.task("predict", async (model) => {
      const pairs = Rows.of("predict", [idColumn("users"), idColumn("items")], [users, items]);
      const scores = new Float32Array(pairs.count);
      let end = 0;
      for (const slice of pairs.slices()) {
        const part = scores.subarray(end, (end += slice.count));
        await slice.pass((rows) =>
          ask("predict", "stw_recommender_predict", [model, ...rows], 1, (out) => out.read(part)),
        );
      }
      return isId(users) ? scores[0] : scores;
    });
  }

  /** Each user's `k` best items, without those that the user has. A stranger gets popular ones. */
  recommend<Given extends Id | Ids, Scores extends boolean = false>(
    users: Given,
    k = DEFAULT_K,
    options?: RecommendOptions<Scores>,
  ): Promise<ForEach<Given, Recommendations<Item, Scores>>> {
    return this.task("recommend", async (model) => {
      read.onlyKeys(options, ["candidates", "scores"]);
      const given = Rows.of("recommend", [idColumn("users")], [users]);
      const search = searcher(model, "stw_recommender_recommend", k, options);
      return forEach(
        users,
        await search(given, await encodeCandidates("recommend", options?.candidates)),
      );
    }) as never;
  }

  /** One such list for somebody new, who has these items. The model does not change. */
  recommendFor<Scores extends boolean = false>(
    items: Id | Ids,
    k = DEFAULT_K,
    options?: RecommendOptions<Scores> & EventOptions,
  ): Promise<Recommendations<Item, Scores>> {
    const name = "recommendFor";
    return this.task(name, async (model) => {
      read.onlyKeys(options, ["candidates", "scores", ...events.EVENT_OPTIONS]);
      const columns = events.eventColumns().slice(1);
      const given = Rows.of(name, columns, [items, options?.ratings, options?.weights]);
      const [length, readLists] = [read.integer(k, "k"), listReader(options)];
      const trailing = [...(await encodeCandidates(name, options?.candidates)), length];
      const [list] = await given.passWhole((rows) =>
        ask(name, "stw_recommender_recommend_for", [model, ...rows, ...trailing], 3, readLists),
      );
      return list as Recommendations<Item, Scores>;
    });
  }

  /** For each item, the `k` others that are most like it. One that the model lacks is an error. */
  similar<Given extends Id | Ids, Scores extends boolean = false>(
    items: Given,
    k = DEFAULT_K,
    options?: ScoreOptions<Scores>,
  ): Promise<ForEach<Given, Recommendations<Item, Scores>>> {
    return this.task("similar", async (model) => {
      read.onlyKeys(options, ["scores"]);
      const search = searcher(model, "stw_recommender_similar", k, options);
      return forEach(items, await search(Rows.of("similar", [idColumn("items")], [items]), []));
    }) as never;
  }

  /** Learns more events, whose users and items may be new. They have ratings if the model has. */
  learn(users: Id | Ids, items: Id | Ids, options?: EventOptions): Promise<void> {
    return this.#change("learn", "stw_recommender_learn", () => {
      read.onlyKeys(options, events.EVENT_OPTIONS);
      return [events.eventRows("learn", users, items, options)];
    });
  }

  /** Takes in users by their features. Features that the last fit never met count from the next. */
  learnUserFeatures(features: Features): Promise<void> {
    return this.#learnFeatures("learnUserFeatures", STW_USERS, features);
  }

  learnItemFeatures(features: Features): Promise<void> {
    return this.#learnFeatures("learnItemFeatures", STW_ITEMS, features);
  }

  /** Erases these users, and what only they have. That costs a fit, so give it many at once. */
  forget(users: Id | Ids): Promise<void> {
    return this.#change("forget", "stw_recommender_forget", () => [
      Rows.of("forget", [idColumn("users")], [users]),
    ]);
  }

  /** Erases all users and keeps what they taught, for a model that is given to others. */
  dropUsers(): Promise<void> {
    const drop = async (model: Pointer) => {
      await this.inTurn(() => run("dropUsers", "stw_recommender_drop_users", [model]));
    };
    return this.task("dropUsers", drop, "change");
  }

  /** Measures the model, beside a baseline, on events that it has not learnt. */
  evaluate(users: Ids, items: Ids, options?: EvaluateOptions): Promise<RecommenderFigures> {
    return this.task("evaluate", (model) => {
      read.onlyKeys(options, ["ratings", "k"]);
      const k = read.integer(options?.k ?? DEFAULT_K, "k");
      const columns = events.eventColumns().slice(0, -1);
      return Rows.of("evaluate", columns, [users, items, options?.ratings]).passWhole((rows) =>
        ask("evaluate", "stw_recommender_evaluate", [model, ...rows, k], 1, readFigures),
      );
    });
  }

  #ids(name: string, side: number): Id[] {
    return this.call(name, (model) =>
      producedIds((...out) => c.stw_recommender_ids(context(), model, side, ...out)),
    );
  }

  #contains<Given>(name: string, side: number, ids: Given): Promise<ForEach<Given, boolean>> {
    return this.task(name, (model) =>
      Rows.of(name, [idColumn("ids")], [ids]).passWhole((rows) =>
        ask(name, "stw_recommender_contains", [model, side, ...rows], 1, (found) =>
          forEach(ids, Array.from(found.toArray("u8"), Boolean)),
        ),
      ),
    );
  }

  #learnFeatures(name: string, side: number, features: Features): Promise<void> {
    return this.#change(name, "stw_recommender_learn_features", () => [
      events.featureRows(name, features, "features"),
      side,
    ]);
  }

  /** `prepare` runs at once, and gives the rows and any arguments that come before them. */
  #change(name: string, callee: Callee, prepare: () => [Rows, ...Integer[]]): Promise<void> {
    const change = async (model: Pointer) => {
      const [given, ...leading] = prepare();
      await this.inTurn(() =>
        given.passWhole((rows) => run(name, callee, [model, ...leading, ...rows])),
      );
    };
    return this.task(name, change, "change");
  }
}

async function train<Item extends Id>(
  name: string,
  slices: () => Generator<Rows> | AsyncGenerator<Rows>,
  options: RecommenderOptions | undefined,
  otherOptions: readonly string[],
): Promise<Recommender<Item>> {
  const fit = within(name, () => {
    const struct = OPTIONS.fill(options, [...otherOptions, ...Object.keys(FEATURES), ...CONTROLS]);
    return new Fit(name, (out) => c.stw_recommender_begin_fit(context(), struct, out), options);
  });
  try {
    const features = Object.entries(FEATURES).flatMap(([key, side]) => {
      const given = options?.[key as keyof typeof FEATURES];
      if (given === undefined) return [];
      return { side, rows: within(name, () => events.featureRows(name, given, key)) };
    });
    await fit.add("stw_fit_add_events", slices());
    for (const { side, rows } of features)
      await fit.add("stw_fit_add_features", rows.slices(), side);
    return new Recommender(new Adopted(await fit.finish("stw_recommender_finish_fit")));
  } finally {
    fit.release();
  }
}

const LOADER = new ModelLoader(
  "Recommender",
  "stw_recommender",
  (handle) => new Recommender(new Adopted(handle)),
);
