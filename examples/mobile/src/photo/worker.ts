// Trains the field for a frame at a time, so that it rests whenever the page stops asking.
import { serve } from "../shell/link.ts";
import { Field } from "./field.ts";

const FRAME_MILLISECONDS = 250;

export interface Frame {
  fit: ImageData;
  /** One minus the root mean square error of the colours. */
  likeness: number;
  steps: number;
  /** Drawing the frames does not count. */
  stepsASecond: number;
}

let field: Field;

const commands = {
  load(picture: ImageData): void {
    const loaded = new Field(picture);
    field?.release();
    field = loaded;
  },

  nextFrame(lastStep: number): Frame {
    const start = performance.now();
    const first = field.steps;
    // Frames follow quickly at first, while the picture changes most.
    const end = Math.min(lastStep, Math.ceil(1.25 * first) + 1);
    do field.step();
    while (field.steps < end && performance.now() - start < FRAME_MILLISECONDS);
    const stepsASecond = (1000 * (field.steps - first)) / (performance.now() - start);
    const { fit, error } = field.draw();
    return { fit, likeness: 1 - error, steps: field.steps, stepsASecond };
  },
};

export type PhotoCommands = typeof commands;
serve(commands);
