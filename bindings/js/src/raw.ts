/**
 * The C API as it is, with numbers for pointers. Nothing is checked, and a wrong pointer crashes
 * the process as it would in C. `engine.lend` gives the address of a typed array.
 */
import "strewn";

export { context } from "./call.js";
export { engine } from "./engine/index.js";
export { exactResult, type Integer, type Pointer } from "./frame.js";
export * from "./generated/constants.js";
export * from "./generated/functions.js";
export { handleOf } from "./resource.js";
export { adoptTensor } from "./tensor.js";
