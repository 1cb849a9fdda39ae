// The notice that stays for as long as version 0.1's file does, and lets the user save that file.
import { element } from "../../shell/page.ts";
import { messageOf } from "../../shell/refusal.ts";
import { readOldFile } from "../migration.ts";
import { downloadBackup } from "./backups.ts";
import { say, warn } from "./messages.ts";

export function showsOldFile(): boolean {
  return !element("#old-file").hidden;
}

/** `failure` is why the file was not moved in. */
export async function drawOldFile(failure?: unknown): Promise<void> {
  if (failure) element("#old-file-cause").textContent = messageOf(failure);
  try {
    const bytes = await readOldFile();
    element("#old-file").hidden = !bytes;
    if (bytes) element("#save-old-file").onclick = () => say(downloadBackup(bytes));
  } catch (error) {
    warn(error, "The app could not look for notes from its earlier version.");
  }
}
