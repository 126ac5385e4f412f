/**
 * What a result was worked out from: each question that it asked, and the answer that it got. The result stands for as
 * long as the answers do. This is the only condition for reuse, of a test's run and of a file's findings alike.
 */
export class Reads<Question> {
  constructor(readonly answers = new Map<Question, string | undefined>()) {}

  /** The first answer counts: if it changed in the meantime, the result may rest on either. */
  note(question: Question, answer: string | undefined): void {
    if (!this.answers.has(question)) this.answers.set(question, answer);
  }

  stand(ask: (question: Question) => string | undefined): boolean {
    for (const [question, answer] of this.answers) {
      const now = ask(question);
      if (now !== answer) return false;
      // A slice of an old text would keep all of that text in memory.
      this.answers.set(question, now);
    }
    return true;
  }
}
