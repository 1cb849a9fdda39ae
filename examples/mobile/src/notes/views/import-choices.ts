// The lists in which the user says how a file is laid out.
import { element } from "../../shell/page.ts";
import { quoted } from "../book/text.ts";
import {
  guessLayout,
  type Layout,
  MAX_HEADER_ROWS,
  NONE,
  type Row,
  widthOf,
} from "../files/layout.ts";
import type { Table } from "../files/table.ts";

const [header, textColumn, labelColumn] = ["#header", "#text-column", "#label-column"].map((id) =>
  element<HTMLSelectElement>(id),
);

function fill(select: HTMLSelectElement, names: string[], chosen: number, none?: string): void {
  const options = names.map((name, place) => new Option(name, String(place)));
  select.replaceChildren(...(none ? [new Option(none, String(NONE))] : []), ...options);
  select.value = String(chosen);
  select.disabled = false;
}

function offerColumns(rows: Row[], layout: Layout): void {
  const { cells } = rows[layout.header] ?? rows[0];
  const names = Array.from({ length: widthOf(rows, layout.header) }, (_, column) =>
    cells[column] ? `${column + 1}: ${quoted(cells[column])}` : `Column ${column + 1}`,
  );
  fill(textColumn, names, layout.textColumn);
  fill(labelColumn, names, layout.labelColumn, "No labels");
}

/** Fills the lists for these rows. The guesses are chosen, unless the user has `picked` a layout. */
export function offerLayouts(table: Table, picked: Layout | undefined, onChange: () => void): void {
  const { rows } = table;
  const layout = picked && picked.header < rows.length ? picked : guessLayout(rows, table.header);
  const names = rows
    .slice(0, MAX_HEADER_ROWS)
    .map(({ cells, line }) => `Line ${line}: ${quoted(cells.join(", "))}`);
  fill(header, names, layout.header, "None: every row is a note");
  offerColumns(rows, layout);
  header.onchange = () => {
    offerColumns(rows, guessLayout(rows, Number(header.value)));
    onChange();
  };
  textColumn.onchange = labelColumn.onchange = onChange;
}

export function offerNoLayouts(): void {
  for (const select of [header, textColumn, labelColumn]) {
    select.replaceChildren();
    select.disabled = true;
  }
}

export function chosenLayout(): Layout {
  return {
    header: Number(header.value),
    textColumn: Number(textColumn.value),
    labelColumn: Number(labelColumn.value),
  };
}
