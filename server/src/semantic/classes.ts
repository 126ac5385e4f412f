/** No real class has as many ancestors, and each look-up goes through them all. */
export const maxAncestors = 100;

/**
 * The order in which Python searches a class's ancestors (C3), from that of each of its bases. Where Python would
 * refuse the bases, the leftmost goes first.
 */
export function linearize<Class>(bases: readonly (readonly Class[])[]): Class[] {
  if (bases.length <= 1) return bases[0]?.slice(0, maxAncestors) ?? [];
  const order: Class[] = [];
  let lists = [...bases, bases.flatMap((list) => list.slice(0, 1))];
  while (order.length < maxAncestors) {
    const heads = lists.flatMap((list) => list.slice(0, 1));
    const next = heads.find((head) => lists.every((list) => list.indexOf(head) <= 0)) ?? heads[0];
    if (next === undefined) break;
    order.push(next);
    lists = lists.map((list) => list.filter((each) => each !== next));
  }
  return order;
}
