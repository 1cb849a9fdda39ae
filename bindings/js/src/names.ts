/** An object with any names, whose values are all a `Value`. Unlike a record, it fits interfaces. */
export type Named<Given, Value> = { readonly [Name in keyof Given]: Value };

/** What a C function gives for 0, 1, 2 and so on, up to its first null. */
export function listed(nameAt: (index: number) => string | null): string[] {
  const names: string[] = [];
  for (let name = nameAt(0); name !== null; name = nameAt(names.length)) names.push(name);
  return names;
}

/** An object with each name's value. Any name is safe, "__proto__" too. */
export function byName<T>(
  names: readonly string[],
  valueOf: (name: string) => T,
): Record<string, T> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)]));
}
