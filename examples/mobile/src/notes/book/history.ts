// The notes, with the changes to them that can be undone and redone. Nothing here is stored.
import type { Edit } from "./edits.ts";
import { changeBetween, isEmpty } from "./change.ts";
import { type Notes, requireWithinLimits } from "./note.ts";

const MAX_UNDO_STEPS = 100;

/** The notes on the other side of a change, and what that change did. */
interface Step {
  notes: Notes;
  message: string;
}

export interface History {
  notes: Notes;
  /** In both lists, the next step is the last. */
  undoSteps: readonly Step[];
  redoSteps: readonly Step[];
}

/** Gives the next history and a message that says what was done, or throws a refusal. */
export type Command = (history: History) => { history: History; message: string };

export function historyOf(notes: Notes): History {
  return { notes, undoSteps: [], redoSteps: [] };
}

export function undoable(edit: Edit): Command {
  return (history) => {
    const { notes, message } = edit(history.notes);
    requireWithinLimits(notes);
    if (isEmpty(changeBetween(history.notes, notes))) return { history, message };
    const steps = [...history.undoSteps, { notes: history.notes, message }];
    return { history: { notes, undoSteps: steps.slice(-MAX_UNDO_STEPS), redoSteps: [] }, message };
  };
}

export const undo: Command = (history) => {
  const step = history.undoSteps.at(-1);
  if (!step) return { history, message: "There is nothing to undo." };
  return {
    history: {
      notes: step.notes,
      undoSteps: history.undoSteps.slice(0, -1),
      redoSteps: [...history.redoSteps, { ...step, notes: history.notes }],
    },
    message: `Undone: ${step.message}`,
  };
};

export const redo: Command = (history) => {
  const step = history.redoSteps.at(-1);
  if (!step) return { history, message: "There is nothing to redo." };
  return {
    history: {
      notes: step.notes,
      undoSteps: [...history.undoSteps, { ...step, notes: history.notes }],
      redoSteps: history.redoSteps.slice(0, -1),
    },
    message: `Redone: ${step.message}`,
  };
};

export const erase: Command = () => ({ history: historyOf([]), message: "Erased everything." });
