// The dialog in which a text or CSV file is previewed, and then imported.
import type { Call } from "../../shell/link.ts";
import { openDialog } from "../../shell/navigation.ts";
import { element } from "../../shell/page.ts";
import { messageOf } from "../../shell/refusal.ts";
import { importNotes, merge } from "../book/merge.ts";
import { requireWithinLimits } from "../book/note.ts";
import { notesOf, type Row } from "../files/layout.ts";
import type { Separator } from "../files/table.ts";
import type { FileCommands } from "../files/worker.ts";
import type { Session } from "../session.ts";
import { chosenLayout, offerLayouts, offerNoLayouts } from "./import-choices.ts";
import { chosenOverrides, drawPreview, resetOverrides } from "./import-preview.ts";

const dialog = element<HTMLDialogElement>("#importing");
const alert = element("[role=alert]", dialog);
const encoding = element<HTMLSelectElement>("#encoding");
const separator = element<HTMLSelectElement>("#separator");

export class ImportDialog {
  /** Counts the readings, so that a slow one cannot replace a later one. */
  #readings = 0;

  constructor(
    private readonly session: Session,
    private readonly files: Call<FileCommands>,
  ) {}

  open(file: File): void {
    element("#import-name").textContent = file.name;
    encoding.selectedIndex = 0;
    encoding.onchange = () => this.#read(file);
    separator.onchange = () => this.#read(file, separator.value as Separator);
    openDialog(dialog);
    void this.#read(file);
  }

  async #read(file: File, chosen?: Separator): Promise<void> {
    const reading = ++this.#readings;
    alert.textContent = "";
    offerNoLayouts();
    drawPreview(undefined);
    element("#reading").hidden = false;
    const [result] = await Promise.allSettled([
      this.files("readTable", file, encoding.value, chosen),
    ]);
    if (reading !== this.#readings) return;
    element("#reading").hidden = true;
    if (result.status === "rejected") return this.#refuse(result.reason);

    const preview = (): void => this.#preview(result.value.rows);
    separator.value = result.value.separator;
    resetOverrides(preview);
    offerLayouts(result.value, preview);
    preview();
  }

  #preview(rows: Row[]): void {
    const [layout, overrides] = [chosenLayout(), chosenOverrides()];
    try {
      const { notes: incoming, blanks } = notesOf(rows, layout);
      const merged = merge(this.session.notebook.notes, incoming, overrides);
      requireWithinLimits(merged.notes);
      alert.textContent = "";
      drawPreview({ incoming, merged, header: layout.header, blankRows: blanks });
      element("#confirm-import").onclick = () =>
        this.session.change(importNotes(incoming, overrides));
    } catch (error) {
      this.#refuse(error);
    }
  }

  #refuse(error: unknown): void {
    drawPreview(undefined);
    alert.textContent = messageOf(error);
  }
}
