import type { Api } from "../api/catalog";
import { leafOf, parentOf } from "../api/names";

/** An entry's link, below the root of its release's documentation. */
export interface Link {
  readonly name: string;
  readonly link: string;
}

/** PyTorch documents a module's names alike: all on one page, or each on a generated one. So a neighbour's link tells. */
export function linkLike({ name, owner }: Api, neighbour: Link): string {
  const [page = "", anchor] = neighbour.link.split("#");
  if (!page.includes("generated/")) return `${page}#${name}`;
  const folder = page.slice(0, page.lastIndexOf("/") + 1);
  const hasOwnPage = page.endsWith(`.${leafOf(neighbour.name)}.html`);
  const isSibling = parentOf(neighbour.name) === parentOf(name);
  if (!owner || (isSibling && hasOwnPage)) return `${folder}${name}.html${anchor && hasOwnPage ? `#${name}` : ""}`;
  return `${isSibling || neighbour.name === owner.name ? page : `${folder}${owner.name}.html`}#${name}`;
}
