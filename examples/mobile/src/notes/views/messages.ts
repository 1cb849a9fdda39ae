// The foot of the notes screen: what was just done, or why it was not.
import { currentDialog } from "../../shell/navigation.ts";
import { element } from "../../shell/page.ts";
import { messageOf } from "../../shell/refusal.ts";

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

export function drawFooter(canUndo: boolean, progress: number | undefined): void {
  element("#undo").hidden = !canUndo;
  element("#learning").hidden = progress === undefined;
  element<HTMLProgressElement>("#learning progress").value = progress ?? 0;
}
