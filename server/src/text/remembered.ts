/** Works out the value for each key once. */
export function remembered<Key, T>(compute: (key: Key) => T): (key: Key) => T {
  const values = new Map<Key, T>();
  return (key: Key): T => {
    if (!values.has(key)) values.set(key, compute(key));
    return values.get(key) as T;
  };
}
