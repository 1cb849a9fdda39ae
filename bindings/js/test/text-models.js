// The text models of the test data.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const shared = (name) => join(process.env.STREWN_TEST_DATA, name);

export const MODEL2VEC = shared("model2vec/test-model-float32");
export const LANGUAGES = shared("fasttext/lid.176.ftz");
/** What model2vec gives for "hello world". */
export const HELLO = JSON.parse(readFileSync(shared("model2vec/embeddings_short.json")));
