// What every part of the notes screen works through: it changes the notes, shows the result, and
// lets the model catch up afterwards.
import { currentDialog } from "../shell/navigation.ts";
import type { Edit } from "./book/edits.ts";
import { Notebook } from "./book/notebook.ts";
import { Learner } from "./model/learner.ts";
import { clearWarning, say, warn } from "./views/messages.ts";

export class Session {
  readonly notebook = new Notebook();
  readonly learner = new Learner();
  readonly #listeners: (() => void)[] = [];
  #hasWarnedOfModel = false;
  #hasAskedToPersist = false;

  constructor(private readonly draw: () => void) {}

  start(): void {
    this.learner.onChange = this.draw;
    this.notebook.watchOtherWindows(() => this.#reload().catch(warn));
    this.#refresh();
    // Another window may have made a change while this one was opening.
    this.#reload().catch(warn);
  }

  /** Calls `listener` after each change to the notes, in whichever window it was made. */
  onRefresh(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /**
   * Does the work, says its message, and tells whether it succeeded. The dialog that
   * asked for it then closes; after a failure it stays open with the cause.
   */
  async act(work: () => Promise<string>): Promise<boolean> {
    const dialog = currentDialog();
    try {
      const message = await work();
      dialog?.close();
      clearWarning();
      this.#refresh();
      say(message);
      this.#askToPersist();
      return true;
    } catch (error) {
      warn(error);
      return false;
    }
  }

  change(edit: Edit): Promise<boolean> {
    return this.act(() => this.notebook.apply(edit));
  }

  /** Asks the browser not to clear the notes when the device is short of space. */
  #askToPersist(): void {
    if (!this.#hasAskedToPersist) navigator.storage?.persist().catch(console.warn);
    this.#hasAskedToPersist = true;
  }

  async #reload(): Promise<void> {
    if (!(await this.notebook.reload())) return this.draw();
    this.#refresh();
    say("The notes were changed in another window.");
  }

  #refresh(): void {
    this.learner.catchUp().catch((error) => {
      if (!this.#hasWarnedOfModel) warn(error, "There are no suggestions for now.");
      this.#hasWarnedOfModel = true;
    });
    this.draw();
    for (const listener of this.#listeners) listener();
  }
}
