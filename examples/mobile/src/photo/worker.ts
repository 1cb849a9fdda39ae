// Trains the field, and sends the page a frame a few times a second.
import { goOn, serve } from "../link.ts";
import { Field } from "./field.ts";

const FRAME_MILLISECONDS = 250;
// A phone that is left alone must not run its battery down.
const STEPS_A_START = 2000;

export interface Frame {
  fit: ImageData;
  psnr: number;
  steps: number;
  /** Drawing the frames does not count. */
  stepsASecond: number;
}

let field: Field | undefined;

function nextFrame(field: Field, lastStep: number): Frame {
  const start = performance.now();
  const first = field.steps;
  // Frames follow quickly at first, while the picture changes most.
  const end = Math.min(lastStep, Math.ceil(1.25 * first) + 1);
  do field.step();
  while (field.steps < end && performance.now() - start < FRAME_MILLISECONDS);
  const stepsASecond = (1000 * (field.steps - first)) / (performance.now() - start);
  return { ...field.draw(), steps: field.steps, stepsASecond };
}

const commands = {
  load(picture: ImageData): void {
    field?.release();
    field = new Field(picture);
  },

  async train(): Promise<void> {
    if (!field) throw new Error("Pick a photo first.");
    const lastStep = field.steps + STEPS_A_START;
    while (field.steps < lastStep && (await goOn(nextFrame(field, lastStep))));
  },
};

export type PhotoCommands = typeof commands;
serve(commands);
