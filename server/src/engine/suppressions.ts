import { closest, distance } from "fastest-levenshtein";
import type { Fix } from "../fixes/fix";
import { rules, selectors } from "../rules/registry";
import type { Problem, Rule } from "../rules/rule";
import type { Module } from "../syntax/ast";
import { insertLineAbove, lineEnd, lineStart, textOf } from "../syntax/edits";
import { type Edit, indexAt, insert, replace, type Span } from "../text/edits";
import { say } from "../text/localized";
import { isNamedBy } from "./selection";

/** A rule's name in a comment. A comment with no list has one, `all`, that spans the whole of it. */
interface Entry extends Span {
  readonly name: string;
  isUsed: boolean;
}

interface Directive extends Span {
  readonly comment: Span;
  /** The text in which a finding must start. */
  readonly covers: Span;
  readonly isForFile: boolean;
  readonly entries: readonly Entry[];
}

// Chinese input methods type full-width colons, commas and brackets.
const directivePattern = /#\s*npukit\s*[:：]\s*ignore(-file)?(?![\w-])(?:\s*[[【]([^\]】]*)[\]】]?)?/dgi;

/** The `# npukit: ignore` comments of one file. */
export class Suppressions {
  private readonly directives: readonly Directive[];

  constructor(private readonly module: Module) {
    this.directives = /npukit/i.test(module.text)
      ? module.comments.flatMap((comment) => this.directivesIn(comment))
      : [];
  }

  private directivesIn(comment: Span): Directive[] {
    return [...textOf(this.module, comment).matchAll(directivePattern)].map((match) => {
      const span = { start: comment.start + match.index, end: comment.start + match.index + match[0].length };
      const listStart = comment.start + (match.indices?.[2]?.[0] ?? 0);
      const names = [...(match[2] ?? "").matchAll(/[^\s,，、]+/g)];
      const listed = names.map(({ 0: name, index }) => ({
        name,
        start: listStart + index,
        end: listStart + index + name.length,
        isUsed: false,
      }));
      const isForFile = match[1] !== undefined;
      const entries = match[2] === undefined ? [{ ...span, name: "all", isUsed: false }] : listed;
      return { ...span, comment, isForFile, entries, covers: isForFile ? this.module : this.coveredBy(comment) };
    });
  }

  /** A logical line, with those that share a physical line with it. */
  private statementAt(index: number): Span | undefined {
    const { lines, text } = this.module;
    const sharesLine = (before: number): boolean => {
      const [first, second] = [lines[before], lines[before + 1]];
      return first !== undefined && second !== undefined && second.start < lineEnd(text, first.end).start;
    };
    const [first, last] = [
      lines[sharesLine(index - 1) ? index - 1 : index],
      lines[sharesLine(index) ? index + 1 : index],
    ];
    return first && last && { start: first.start, end: last.end };
  }

  private coveredBy(comment: Span): Span {
    const { text, lines } = this.module;
    const start = lineStart(text, comment.start);
    let index = indexAt(this.module.lines, start);
    const statement = this.statementAt(index);
    const isAbove =
      text.slice(start, comment.start).trim() === "" && statement !== undefined && statement.start > comment.start;
    if (!statement || (isAbove && /(\r\n|\r(?!\n)|\n)[ \t]*[\r\n]/.test(text.slice(comment.end, statement.start))))
      return comment;
    // From above its decorators, a comment covers a definition's whole header.
    while (isAbove && text[lines[index]?.start ?? -1] === "@") index++;
    return { start: statement.start, end: Math.max(statement.end, lines[index]?.end ?? 0) };
  }

  silences(rule: Rule, { start }: Span): boolean {
    const entries = this.directives
      .filter(({ covers }) => covers.start <= start && start <= covers.end)
      .flatMap((directive) =>
        directive.entries.filter(({ name }) => isNamedBy(rule, [name]) || name === rule.alsoSilencedBy),
      );
    for (const entry of entries) entry.isUsed = true;
    return entries.length > 0;
  }

  /** Entries that name no rule, or that silenced nothing though their rules ran. Ask after every `silences`. */
  unused(ran: readonly Rule[]): Problem[] {
    return this.directives.flatMap((directive) =>
      directive.entries.flatMap((entry): Problem[] => {
        const { name, start, end } = entry;
        const removal: Fix = {
          title: say("Remove the suppression", "删除该忽略注释"),
          safe: false,
          changes: () => [this.removal(directive, entry)],
        };
        if (!selectors.includes(name)) {
          const near = closest(name, [...selectors]);
          if (distance(name, near) > near.length / 2)
            return [
              { start, end, message: say(`No rule is called ${name}.`, `没有名为 ${name} 的规则。`), fixes: [removal] },
            ];
          const message = say(
            `No rule is called ${name}. Did you mean ${near}?`,
            `没有名为 ${name} 的规则。是否想写 ${near}？`,
          );
          return [
            {
              start,
              end,
              message,
              fixes: [
                { title: say(`Use ${near}`, `改用 ${near}`), safe: false, changes: () => [replace(entry, near)] },
              ],
            },
          ];
        }
        const named = rules.filter((rule) =>
          name === "all" ? !rule.optIn : isNamedBy(rule, [name]) || rule.alsoSilencedBy === name,
        );
        if (entry.isUsed || name === "unused-suppression" || !named.every((rule) => ran.includes(rule))) return [];
        return [
          {
            start,
            end,
            message: say("This suppression silences nothing. Remove it.", "此忽略注释没有起作用。请删除它。"),
            fixes: [removal],
          },
        ];
      }),
    );
  }

  private removal(directive: Directive, entry: Entry): Edit {
    const { text } = this.module;
    const { entries, comment } = directive;
    const [previous, next] = [entries[entries.indexOf(entry) - 1], entries[entries.indexOf(entry) + 1]];
    if (previous || next)
      return replace(
        next ? { start: entry.start, end: next.start } : { start: previous?.end ?? entry.start, end: entry.end },
        "",
      );
    // What the user wrote after it stays a comment.
    const rest = text.slice(directive.end, comment.end);
    if (rest.trim())
      return rest.trimStart().startsWith("#")
        ? replace({ start: directive.start, end: comment.end - rest.trimStart().length }, "")
        : replace(directive, "#");
    const start = lineStart(text, directive.start);
    const code = text.slice(start, directive.start).trimEnd();
    return replace({ start: start + code.length, end: code ? comment.end : lineEnd(text, comment.end).end }, "");
  }

  ignoreHere(rule: Rule, { start }: Span): Edit {
    const own = this.directives.find(
      ({ isForFile, covers }) => !isForFile && covers.start <= start && start <= covers.end,
    );
    const statement = this.statementAt(indexAt(this.module.lines, start));
    return (
      this.extended(own, rule) ??
      insertLineAbove(this.module, Math.min(start, statement?.start ?? start), `# npukit: ignore[${rule.name}]`)
    );
  }

  /** Above the first statement, and so below a shebang, an encoding line and a licence. */
  ignoreInFile(rule: Rule, { start }: Span): Edit {
    const own = this.directives.find(({ isForFile }) => isForFile);
    return (
      this.extended(own, rule) ??
      insertLineAbove(this.module, this.module.lines[0]?.start ?? start, `# npukit: ignore-file[${rule.name}]`)
    );
  }

  private extended(directive: Directive | undefined, rule: Rule): Edit | undefined {
    const last = directive?.entries.at(-1);
    return last && last.start !== directive?.start ? insert(last.end, `, ${rule.name}`) : undefined;
  }
}
