// The page's side of the model, which learns in a worker and holds up no change to the notes.
import { connect } from "../../shell/link.ts";
import type { Notes } from "../book/note.ts";
import type { Suggestion } from "./sorter.ts";
import type { ModelCommands } from "./worker.ts";

export class Learner {
  /** By the note's text. They are behind the notes while `isBusy`. */
  suggestions = new Map<string, Suggestion>();
  isBusy = false;
  /** The share of a long job that is done. */
  progress: number | undefined;
  /** Called when any of those has changed. */
  onChange = (): void => {};

  #isBehind = false;
  readonly #call = connect<ModelCommands, number>("scripts/model.js", (share) => {
    if (this.isBusy) this.progress = share;
    this.onChange();
  });

  /** Calls that come while it is busy make one more round between them. */
  async catchUp(): Promise<void> {
    this.#isBehind = true;
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.#isBehind) {
        this.#isBehind = false;
        this.onChange();
        this.suggestions = await this.#call("suggest");
      }
    } finally {
      this.isBusy = false;
      this.progress = undefined;
      this.onChange();
    }
  }

  backUp(notes: Notes): ReturnType<ModelCommands["backUp"]> {
    return this.#call("backUp", notes);
  }

  unpack(bytes: Uint8Array): ReturnType<ModelCommands["unpack"]> {
    return this.#call("unpack", bytes);
  }
}
