/** The bytes of strewn.wasm in lower-case hexadecimal. native/link-wasm.sh writes the script. */
declare const HEX: string;
export default HEX;
