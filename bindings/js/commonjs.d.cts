// The types of `require("strewn")`.
// @ts-ignore With "module": "node16", TypeScript does not know that Node.js can require an ES module.
export * from "./dist/api.js";
