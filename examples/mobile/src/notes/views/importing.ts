// The dialog in which a text or CSV file is previewed, and then imported.
import type { Call } from "../../shell/link.ts";
import { openDialog } from "../../shell/navigation.ts";
import { element } from "../../shell/page.ts";
import { messageOf } from "../../shell/refusal.ts";
import { importNotes, merge } from "../book/merge.ts";
import { requireWithinLimits } from "../book/note.ts";
import { type Layout, notesOf, type Row } from "../files/layout.ts";
import type { Separator } from "../files/table.ts";
import type { FileCommands } from "../files/worker.ts";
import type { Session } from "../session.ts";
import { chosenLayout, offerLayouts, offerNoLayouts } from "./import-choices.ts";
import {
  chosenOverrides,
  declineHiddenOverrides,
  drawPreview,
  resetOverrides,
} from "./import-preview.ts";

const dialog = element<HTMLDialogElement>("#importing");
const alert = element("[role=alert]", dialog);
const encoding = element<HTMLSelectElement>("#encoding");
const separator = element<HTMLSelectElement>("#separator");

export class ImportDialog {
  /** Counts the readings, so that a slow one cannot replace a later one. */
  #readings = 0;
  /** There are none while the file is being read, or if it cannot be. */
  #rows: Row[] | undefined;
  /** What the user has picked, which outlasts a change of encoding. */
  #picked: { separator?: Separator; layout?: Layout } = {};

  constructor(
    private readonly session: Session,
    private readonly files: Call<FileCommands>,
  ) {
    session.onRefresh(() => {
      if (!dialog.open) return;
      declineHiddenOverrides();
      this.#preview();
    });
  }

  open(file: File): void {
    element("#import-name").textContent = file.name;
    this.#picked = {};
    resetOverrides(() => this.#preview());
    encoding.selectedIndex = 0;
    encoding.onchange = () => this.#read(file);
    separator.onchange = () => {
      this.#picked = { separator: separator.value as Separator };
      void this.#read(file);
    };
    openDialog(dialog);
    void this.#read(file);
  }

  async #read(file: File): Promise<void> {
    const reading = ++this.#readings;
    alert.textContent = "";
    this.#rows = undefined;
    offerNoLayouts();
    drawPreview(undefined);
    element("#reading").hidden = false;
    const [result] = await Promise.allSettled([
      this.files("readTable", file, encoding.value, this.#picked.separator),
    ]);
    if (reading !== this.#readings) return;
    element("#reading").hidden = true;
    if (result.status === "rejected") return this.#refuse(result.reason);

    this.#rows = result.value.rows;
    separator.value = result.value.separator;
    offerLayouts(result.value, this.#picked.layout, () => {
      this.#picked.layout = chosenLayout();
      this.#preview();
    });
    this.#preview();
  }

  #preview(): void {
    const [rows, layout, { notes }] = [this.#rows, chosenLayout(), this.session.notebook];
    if (!rows) return;
    try {
      const { notes: incoming, blanks } = notesOf(rows, layout);
      const merged = merge(notes, incoming, chosenOverrides());
      requireWithinLimits(merged.notes);
      alert.textContent = "";
      drawPreview({ incoming, merged, header: layout.header, rows, blankRows: blanks });
      element("#confirm-import").onclick = () => this.session.change(importNotes(notes, merged));
    } catch (error) {
      this.#refuse(error);
    }
  }

  #refuse(error: unknown): void {
    drawPreview(undefined);
    alert.textContent = messageOf(error);
  }
}
