// A picture as a function of the point: a hash grid, then a small perceptron.
import * as sw from "strewn";

const LEVELS = 8;
const FEATURES = 2;
const BASE_RESOLUTION = 12;
const HIDDEN = 32;
const BATCH = 4096;

function layer(inputs: number, outputs: number): sw.Tensor {
  const bound = Math.sqrt(6 / (inputs + outputs));
  return sw.randomUniform([outputs, inputs], -bound, bound, { requiresGrad: true });
}

/** The middle of each pixel, with the longer side scaled to [0, 1]. */
function centersOf({ width, height }: ImageData): sw.Tensor {
  const pixels = sw.range(0, width * height, 1, { dtype: "i32" });
  const places = sw.stack([sw.remainder(pixels, width), sw.floorDivide(pixels, width)], 1);
  return sw.divide(sw.add(sw.cast(places, "f32"), 0.5), Math.max(width, height));
}

/** Red, green and blue in [0, 1]. */
function colorsOf({ data }: ImageData): sw.Tensor {
  const bytes = sw.tensor(new Uint8Array(data.buffer), {
    dtype: "f32",
    shape: [data.length / 4, 4],
  });
  return sw.divide(sw.slice(bytes, 1, 0, 3), 255);
}

export class Field {
  steps = 0;
  readonly #grid: sw.HashGridOptions;
  readonly #held;

  constructor(readonly picture: ImageData) {
    // The finest level has a cell for each pixel.
    const side = Math.max(picture.width, picture.height, BASE_RESOLUTION);
    const growth = (side / BASE_RESOLUTION) ** (1 / (LEVELS - 1));
    this.#grid = { levels: LEVELS, baseResolution: BASE_RESOLUTION, growth, levelSize: 2 ** 14 };
    this.#held = sw.scope(() => {
      const parameters = {
        table: sw.hashGridTable(2, FEATURES, { ...this.#grid, requiresGrad: true }),
        first: layer(LEVELS * FEATURES, HIDDEN),
        bias: sw.full([HIDDEN], 0, { requiresGrad: true }),
        second: layer(HIDDEN, 3),
      };
      const settings = { learningRate: 0.01, beta2: 0.99, epsilon: 1e-15 };
      const optimizer = new sw.Optimizer("adam", Object.values(parameters), settings);
      return { ...parameters, optimizer, points: centersOf(picture), colors: colorsOf(picture) };
    });
  }

  #colorsAt(points: sw.Tensor): sw.Tensor {
    const { table, first, bias, second } = this.#held;
    const features = sw.hashGrid(table, points, this.#grid);
    return sw.linear(sw.linear(features, first, { bias, activation: "relu" }), second);
  }

  step(): void {
    const { points, colors, optimizer } = this.#held;
    sw.scope(() => {
      const batch = sw.randomIntegers([BATCH], 0, points.shape[0]);
      sw.squaredLoss(this.#colorsAt(sw.take(points, batch)), sw.take(colors, batch)).backward();
      optimizer.step();
    });
    this.steps++;
  }

  /** The picture as it has been learnt, and its root mean square error over all pixels. */
  draw(): { fit: ImageData; error: number } {
    const { points, colors } = this.#held;
    const fit = new ImageData(this.picture.width, this.picture.height);
    return sw.scope(() => {
      const guesses = sw.clip(
        sw.noGrad(() => this.#colorsAt(points)),
        0,
        1,
      );
      const opaque = sw.concat([guesses, sw.full([points.shape[0], 1], 1)], 1);
      fit.data.set(sw.round(sw.multiply(opaque, 255)).toArray("u8"));
      return { fit, error: Math.sqrt(sw.squaredLoss(guesses, colors).item()) };
    });
  }

  release(): void {
    for (const resource of Object.values(this.#held)) resource.release();
  }
}
