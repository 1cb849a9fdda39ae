// The pictures to learn: the user's photo, or a sample.
import { Refusal } from "../shell/refusal.ts";

const SIDE = 320;
const MAX_MEGABYTES = 50;
const MAX_MEGAPIXELS = 120;

function paint(
  width: number,
  height: number,
  draw: (pen: OffscreenCanvasRenderingContext2D) => void,
): ImageData {
  const pen = new OffscreenCanvas(width, height).getContext("2d")!;
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height);
  draw(pen);
  return pen.getImageData(0, 0, width, height);
}

/** Unlike a bitmap, an image element tells its size before it is decoded. */
async function open(file: File): Promise<HTMLImageElement> {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(image.src);
  return image;
}

/** The photo upright, over white, and at most `SIDE` pixels each way. */
export async function readPhoto(file: File): Promise<ImageData> {
  if (file.size > MAX_MEGABYTES * 1e6)
    throw new Refusal(`${file.name} is over ${MAX_MEGABYTES} MB.`);
  const image = await open(file);
  const sides = [image.naturalWidth, image.naturalHeight];
  if (sides[0] * sides[1] > MAX_MEGAPIXELS * 1e6) {
    throw new Refusal(`${file.name} has over ${MAX_MEGAPIXELS} megapixels.`);
  }
  const bitmap = await createImageBitmap(image).catch(() => {
    throw new Refusal(`${file.name} is damaged, or is no picture that this browser reads.`);
  });
  const scale = Math.min(1, SIDE / Math.max(...sides));
  const [width, height] = sides.map((side) => Math.ceil(side * scale));
  return paint(width, height, (pen) => {
    pen.imageSmoothingQuality = "high";
    pen.drawImage(bitmap, 0, 0, width, height);
    bitmap.close();
  });
}

/** The seeds of a sunflower, which have detail at every scale. */
export function samplePicture(): ImageData {
  const goldenAngle = Math.PI * (3 - Math.sqrt(5));
  return paint(SIDE, SIDE, (pen) => {
    pen.fillStyle = "#12312a";
    pen.fillRect(0, 0, SIDE, SIDE);
    pen.translate(SIDE / 2, SIDE / 2);
    for (let seed = 1; seed < 700; seed++) {
      pen.rotate(goldenAngle);
      pen.fillStyle = `hsl(${20 + seed / 4} 85% ${45 + 3 * (seed % 8)}%)`;
      pen.beginPath();
      pen.arc(1.8 * seed ** 0.75, 0, 1.8 * seed ** 0.25, 0, 2 * Math.PI);
      pen.fill();
    }
  });
}
