/** Works out the value for each key once. */
export function remembered<Key, T>(compute: (key: Key) => T): (key: Key) => T {
  const values = new Map<Key, T>();
  return (key: Key): T => {
    const known = values.get(key);
    if (known !== undefined || values.has(key)) return known as T;
    const value = compute(key);
    values.set(key, value);
    return value;
  };
}

/** The same, for as long as the key lives. */
export function rememberedWeakly<Key extends object, T extends object>(compute: (key: Key) => T): (key: Key) => T {
  const values = new WeakMap<Key, T>();
  return (key: Key): T => {
    const known = values.get(key);
    if (known) return known;
    const value = compute(key);
    values.set(key, value);
    return value;
  };
}

/** Works out a value when it is first needed. */
export function once<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return (): T => (value ??= compute());
}
