/** strewn.wasm for bundlers. native/link-wasm.sh writes the script. */
declare const EMBEDDED: {
  /** Its length in bytes. */
  size: number;
  /** Its bytes in zlib's format, in base64. */
  deflated: string;
  /** The module of native/inflate.c, in base64. */
  inflater: string;
};
export default EMBEDDED;
