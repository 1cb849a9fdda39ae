// The screen on which a photo is learnt.
import { connect } from "../link.ts";
import { attempt, element, onFile } from "../page.ts";
import { readPhoto, samplePicture } from "./pictures.ts";
import type { Frame, PhotoCommands } from "./worker.ts";

/** Gives the function that stops the training. */
export function setUpPhoto(): () => void {
  const canvas = element<HTMLCanvasElement>("#picture");
  const showOriginal = element<HTMLInputElement>("#show-original");
  const start = element("#start-photo");
  const alert = element("#photo-error");
  let original = samplePicture();
  let training: Promise<void> | undefined;
  let frame: Frame | undefined;

  const link = connect<PhotoCommands, Frame>("scripts/photo.js", (latest) => {
    frame = latest;
    render();
  });

  function render(): void {
    const shown = frame && !showOriginal.checked ? frame.fit : original;
    canvas.width = shown.width;
    canvas.height = shown.height;
    canvas.getContext("2d")?.putImageData(shown, 0, 0);
    element("#psnr").textContent = frame ? `${frame.psnr.toFixed(1)} dB` : "–";
    element("#rate").textContent = frame?.stepsASecond.toFixed(0) ?? "–";
    element("#steps").textContent = String(frame?.steps ?? 0);
    start.textContent = training ? "Stop" : frame ? "Go on" : "Start";
  }

  async function load(picture: ImageData): Promise<void> {
    link.stop();
    await link.call("load", picture);
    original = picture;
    frame = undefined;
    render();
  }

  function train(): void {
    training = attempt(alert, () => link.call("train")).then(() => {
      training = undefined;
      render();
    });
    start.textContent = "Stop";
  }

  start.onclick = () => (training ? link.stop() : train());
  showOriginal.onchange = render;
  onFile(element("#pick-photo"), (file) =>
    attempt(alert, async () => {
      await load(await readPhoto(file));
      train();
    }),
  );
  void attempt(alert, () => load(original));
  return link.stop;
}
