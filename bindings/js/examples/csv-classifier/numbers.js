// Numbers as spreadsheets write them, with a decimal point or a decimal comma.

/** @typedef {"." | ","} Mark */

const FORMS = {
  ".": /^[+-]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[+-]?\d+)?$/i,
  ",": /^[+-]?(?=,?\d)(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?$/i,
};

/** NaN for what is no number. @param {string} cell @param {Mark} mark */
function numberIn(cell, mark) {
  const bare = cell
    .normalize("NFKC")
    .replace(/[\s'’\p{Sc}]/gu, "")
    .replace("−", "-");
  if (!FORMS[mark].test(bare)) return NaN;
  return Number(bare.replaceAll(mark === "." ? "," : ".", "").replace(",", "."));
}

/** @param {string[]} cells */
export function mostlyNumbers(cells) {
  const numbers = cells.filter(
    (cell) => !isNaN(numberIn(cell, ".")) || !isNaN(numberIn(cell, ",")),
  );
  return 2 * numbers.length > cells.filter(Boolean).length;
}

/**
 * A column's numbers, with NaN for cells that have no digit, such as "NA" and "?".
 * @param {import("./table.js").Table} table @param {string} name @param {Mark} [mark]
 */
export function numbersOf({ columns, lines, separator }, name, mark) {
  const cells = columns.get(name) ?? [];
  /** @param {number} row */
  const cite = (row) => `line ${lines[row]} has "${cells[row]}" for "${name}"`;
  const readings = (mark ? [mark] : /** @type {const} */ ([".", ","])).map((each) => {
    const values = cells.map((cell) => numberIn(cell, each));
    return {
      values,
      fault: values.findIndex((value, row) => isNaN(value) && /\d/.test(cells[row])),
    };
  });
  const [first, second] = readings.filter(({ fault }) => fault < 0);
  if (!first) {
    throw new Error(
      `${cite(Math.max(...readings.map(({ fault }) => fault)))}, not a number like the others`,
    );
  }
  // Between commas, 1.234 has a decimal point.
  const doubt = cells.findIndex(
    (cell, row) =>
      second &&
      !Object.is(first.values[row], second.values[row]) &&
      (separator !== "," || cell.includes(",")),
  );
  if (doubt >= 0) throw new Error(`${cite(doubt)}. Give its mark: --decimal . or --decimal ,`);
  return first.values;
}
