// Saving and loading tensors by name, with no archive in sight.
import { Archive } from "./archive.js";
import { StrewnError } from "./errors.js";
import type { LoadOptions, PathOrUrl } from "./files.js";
import type { Named } from "./names.js";
import type { Tensor, TensorLike } from "./tensor.js";

/** `Archive.save` for the values that these tensors have now. */
export async function save<Given extends Named<Given, TensorLike>>(
  path: string,
  tensors: Given,
  metadata?: Record<string, string>,
): Promise<void> {
  const archive = new Archive(tensors, metadata);
  try {
    await archive.save(path);
  } finally {
    archive.release();
  }
}

/** The tensors of `Archive.load`. It warns of an unreadable member, and asking for one is an error. */
export async function load<Name extends string = string>(
  path: PathOrUrl,
  options?: LoadOptions,
): Promise<Record<Name, Tensor>> {
  const archive = await Archive.load(path, options);
  try {
    const tensors = archive.tensors();
    for (const [name, cause] of Object.entries(archive.unreadable())) {
      const message = `load: ${typeof path === "string" ? path : path.href}: "${name}" was left out, since ${cause}`;
      console.warn(message);
      Object.defineProperty(tensors, name, {
        get() {
          throw new StrewnError("format", message);
        },
      });
    }
    return tensors;
  } finally {
    archive.release();
  }
}
