// The foot of the notes screen: what was just done, or why it was not.
import { currentDialog } from "../../shell/navigation.ts";
import { element, setText } from "../../shell/page.ts";
import { messageOf } from "../../shell/refusal.ts";
import type { Notebook } from "../book/notebook.ts";

export function say(message: string): void {
  element("#notes-status").textContent = message;
}

/** It appears in the open dialog, if there is one. */
export function warn(error: unknown, introduction = ""): void {
  const alert = element("[role=alert]", currentDialog() ?? element("#notes-screen"));
  alert.textContent = `${introduction} ${messageOf(error)}`.trim();
  if (!introduction) say("");
}

export function clearWarning(): void {
  element("#notes-screen [role=alert]").textContent = "";
}

/** The button names its change, since the status beside it may be about something else. */
function drawStep(button: HTMLElement, message = ""): void {
  button.hidden = !message;
  setText(element("span", button), message);
}

export function drawFooter(
  { history, hasUnwritten }: Notebook,
  progress: number | undefined,
): void {
  drawStep(element("#undo"), history.undoSteps.at(-1)?.message);
  drawStep(element("#redo"), history.redoSteps.at(-1)?.message);
  element("#unwritten").hidden = !hasUnwritten;
  element("#learning").hidden = progress === undefined;
  element<HTMLProgressElement>("#learning progress").value = progress ?? 0;
}
