// Reads and writes CSV away from the page, which a large file would hold up.
import { serve } from "../../shell/link.ts";
import { toCsv } from "./export.ts";
import { readTable } from "./table.ts";

const commands = { readTable, toCsv };

export type FileCommands = typeof commands;
serve(commands);
