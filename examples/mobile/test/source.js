// Imports a file of the app's TypeScript, which Node.js 20 cannot do by itself.
import { register } from "tsx/esm/api";

register();

export function source(path) {
  return import(`../src/${path}.ts`);
}
