// Keeps the model in step with the stored notes, which it only reads. The model remembers which
// notes it has learnt, so learning that is cut short is made up for at the next call.
import { serve } from "../../shell/link.ts";
import { createQueue } from "../../shell/queue.ts";
import { type Note, type Notes } from "../book/note.ts";
import * as store from "../book/store.ts";
import { fromBytes, toBytes } from "./backup.ts";
import { renamesBetween } from "./renames.ts";
import { Sorter, type Suggestion } from "./sorter.ts";

const REPORT_MILLISECONDS = 200;
// More new notes than this are better learnt together, from the start.
const MAX_ADDITIONS = 16;

const inTurn = createQueue();
let sorter = Sorter.blank();
let learnt: Note[] = [];
let stamp: store.Stamp;

function filedOf(notes: readonly Note[]): Note[] {
  return notes.filter((note) => note.label);
}

function hold(next: Sorter, notes: Note[]): void {
  if (next !== sorter) sorter.release();
  [sorter, learnt] = [next, notes];
}

/** Takes up the stored model if it is a new one. A damaged one is learnt again from the notes. */
async function readNotes(): Promise<Notes> {
  const stored = await store.readAll(stamp);
  if (stored.stamp !== stamp) {
    const model = stored.bytes && (await fromBytes(stored.bytes).catch(() => undefined));
    hold(model?.sorter ?? Sorter.blank(), model?.notes ?? []);
    stamp = stored.stamp;
  }
  return stored.notes;
}

/** Tells whether any label was renamed. */
function followRenames(filed: Note[]): boolean {
  const names = renamesBetween(learnt, filed);
  sorter.rename(names);
  learnt = learnt.map((note) => ({ ...note, label: names.get(note.label!) ?? note.label }));
  return names.size > 0;
}

/**
 * The notes that are newly filed. If the model has to start again there is no such list: it must
 * keep no word of a note that is gone, and no label that was corrected.
 */
function additions(filed: Note[]): Note[] | undefined {
  const labels = new Map(learnt.map(({ text, label }) => [text, label]));
  const added = filed.filter(({ text, label }) => labels.get(text) !== label);
  if (filed.length - added.length < learnt.length) return undefined;
  const canLearn = added.length <= MAX_ADDITIONS && sorter.canLearn(added);
  return added.length === 0 || canLearn ? added : undefined;
}

/** Reports the share that is done. Gives up if the stored model is replaced, as by an erase. */
async function learnAfresh(filed: Note[]): Promise<Sorter | undefined> {
  const replaced = new AbortController();
  let share = 0;
  const timer = setInterval(async () => {
    postMessage(share);
    if ((await store.readStamp().catch(() => stamp)) !== stamp) replaced.abort();
  }, REPORT_MILLISECONDS);
  try {
    return await Sorter.fit(filed, {
      signal: replaced.signal,
      onProgress: (done) => (share = done),
    });
  } catch (error) {
    if (!replaced.signal.aborted) throw error;
  } finally {
    clearInterval(timer);
  }
}

/** If there is no room for it, the stored one goes too: it may hold a note that is gone. */
async function storeModel(): Promise<void> {
  try {
    stamp = await store.writeModel(await toBytes(learnt, sorter), stamp);
  } catch (error) {
    console.warn(error);
    await store.deleteModel();
  }
}

/** Brings the model in step with the notes `wanted`, or else the stored ones, and gives them. */
async function catchUp(wanted?: Notes): Promise<Notes> {
  const stored = await readNotes();
  const notes = wanted ?? stored;
  const filed = filedOf(notes);
  const hasRenamed = followRenames(filed);
  const added = additions(filed);
  if (added?.length === 0 && !hasRenamed) return notes;
  if (added?.length) await sorter.learn(added);
  const next = added ? sorter : await learnAfresh(filed);
  if (!next) return catchUp(wanted);
  hold(next, filed);
  await storeModel();
  return notes;
}

const commands = {
  suggest(): Promise<Map<string, Suggestion>> {
    return inTurn(async () => {
      const unfiled = (await catchUp()).filter((note) => !note.label);
      return sorter.suggest(unfiled);
    });
  },

  backUp(notes: Notes): Promise<Uint8Array<ArrayBuffer>> {
    return inTurn(async () => toBytes(await catchUp(notes), sorter));
  },

  /** Checks a backup, and splits it into what is stored. */
  async unpack(bytes: Uint8Array): Promise<{ notes: Note[]; modelBytes: Uint8Array }> {
    const backup = await fromBytes(bytes);
    try {
      return {
        notes: backup.notes,
        modelBytes: await toBytes(filedOf(backup.notes), backup.sorter),
      };
    } finally {
      backup.sorter.release();
    }
  },
};

export type ModelCommands = typeof commands;
serve(commands);
