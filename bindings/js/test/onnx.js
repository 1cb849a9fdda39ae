// Writes small ONNX models, as another program's export would be.

function varint(value) {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** Protocol Buffers' bytes for an object whose keys are field numbers. An array repeats a field. */
function message(fields) {
  return Object.entries(fields).flatMap(([number, values]) =>
    [values].flat().flatMap((value) => {
      if (typeof value === "number") return [...varint(number * 8), ...varint(value)];
      const bytes = value.constructor === Object ? message(value) : Buffer.from(value);
      return [...varint(number * 8 + 2), ...varint(bytes.length), ...bytes];
    }),
  );
}

const [FLOAT, INT64, INTEGER_ATTRIBUTE] = [1, 7, 2];
const declared = (name, type) => ({ 1: name, 2: { 1: { 1: type } } });

/**
 * Each node is `[output, operator, inputs, integerAttributes]`, and the last gives the model's output. The input
 * "ids" is i64, and any other f32. `weights` are lists by name.
 */
export function onnxModel(input, nodes, weights) {
  const graph = {
    1: nodes.map(([output, operator, inputs, attributes = {}]) => ({
      1: inputs,
      2: output,
      4: operator,
      5: Object.entries(attributes).map(([name, value]) => ({
        1: name,
        3: value,
        20: INTEGER_ATTRIBUTE,
      })),
    })),
    5: Object.entries(weights).map(([name, values]) => ({
      1: Array.isArray(values[0]) ? [values.length, values[0].length] : values.length,
      2: FLOAT,
      8: name,
      9: Float32Array.from(values.flat()).buffer,
    })),
    11: declared(input, input === "ids" ? INT64 : FLOAT),
    12: declared(nodes.at(-1)[0], FLOAT),
  };
  return Uint8Array.from(message({ 1: 8, 7: graph, 8: { 2: 18 } }));
}
