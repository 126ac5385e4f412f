/** Disjoint sets, by union-find. */
export class Partition<Member> {
  private readonly parents = new Map<Member, Member>();

  /** The one member that stands for a member's set. */
  find(member: Member): Member {
    let root = member;
    for (let next = this.parents.get(root); next !== undefined; next = this.parents.get(root)) root = next;
    for (let each = member; each !== root; ) {
      const next = this.parents.get(each) as Member;
      this.parents.set(each, root);
      each = next;
    }
    return root;
  }

  join(first: Member, ...others: readonly Member[]): void {
    const root = this.find(first);
    for (const other of others) {
      const theirs = this.find(other);
      if (theirs !== root) this.parents.set(theirs, root);
    }
  }
}
