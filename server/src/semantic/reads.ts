/**
 * What a result was worked out from: each query that it asked, and the answer that it got. The result stands for as
 * long as the answers do. This is the only condition for reuse, of a test's run and of a file's findings alike.
 */
export class Reads<Query> {
  constructor(readonly answers = new Map<Query, string | undefined>()) {}

  /** The first answer counts: if it changed in the meantime, the result may rest on either. */
  note(query: Query, answer: string | undefined): void {
    if (!this.answers.has(query)) this.answers.set(query, answer);
  }

  isValid(ask: (query: Query) => string | undefined): boolean {
    for (const [query, answer] of this.answers) {
      const now = ask(query);
      if (now !== answer) return false;
      // A slice of an old text would keep all of that text in memory.
      this.answers.set(query, now);
    }
    return true;
  }
}
