// The dialog for all the notes at once: backups, spreadsheets, samples and erasing.
import { connect } from "../../shell/link.ts";
import { openDialog } from "../../shell/navigation.ts";
import { download, element, onFile } from "../../shell/page.ts";
import { addSamples, removeSamples } from "../book/edits.ts";
import { counted } from "../book/text.ts";
import type { FileCommands } from "../files/worker.ts";
import { deleteOldFile, readOldFile } from "../migration.ts";
import type { Session } from "../session.ts";
import { datedName, downloadBackup, isBackup, restoreBackup, saveBackup } from "./backups.ts";
import { ImportDialog } from "./importing.ts";
import { ask } from "./question.ts";

function askToErase(session: Session): void {
  async function erase(): Promise<string> {
    await deleteOldFile();
    return session.notebook.erase();
  }
  ask(
    "Erase everything?",
    `This takes ${counted(session.notebook.notes.length, "note")} off this device, with all that ` +
      "the app has learnt. It cannot be undone.",
    [{ name: "Erase", isDanger: true, onclick: () => session.act(erase) }],
  );
}

/** The earlier version's file is there only if it could not be opened. */
async function offerOldFile(session: Session): Promise<void> {
  const bytes = await readOldFile();
  const button = element("#save-old-file");
  button.hidden = !bytes;
  if (bytes) button.onclick = () => session.act(async () => downloadBackup(bytes));
}

export function setUpManaging(session: Session): void {
  const { notebook } = session;
  const files = connect<FileCommands>("scripts/files.js");
  const importing = new ImportDialog(session, files);

  async function exportNotes(): Promise<string> {
    const { notes } = notebook;
    download(`${datedName()}.csv`, await files("toCsv", notes), "text/csv");
    return `Exported ${counted(notes.length, "note")} to your downloads.`;
  }

  element("#manage").onclick = () => {
    const hasSamples = notebook.notes.some((note) => note.isSample);
    element("#samples").textContent = hasSamples ? "Remove samples" : "Add samples";
    element("#samples").onclick = () => session.change(hasSamples ? removeSamples : addSamples);
    offerOldFile(session).catch(console.warn);
    openDialog(element("#managing"));
  };
  element("#save-backup").onclick = () => saveBackup(session);
  element("#export").onclick = () => session.act(exportNotes);
  element("#erase").onclick = () => askToErase(session);
  onFile(element("#restore"), (file) => restoreBackup(session, file));
  onFile(element("#import"), (file) =>
    isBackup(file) ? restoreBackup(session, file) : importing.open(file),
  );
}
