import type { Module } from "../syntax/ast";
import { maxFileBytes } from "../syntax/limits";
import { parseLazily } from "../syntax/module";
import { indexAt } from "../text/edits";
import type { FileTree } from "./files";

/** A memoized value, with the values that it was worked out from. */
class Entry {
  value: unknown = undefined;
  readonly inputs: Entry[] = [];
  /** The last entry to take it as an input, so that it is seldom listed twice. */
  lastReader: Entry | undefined = undefined;
  /** The last view that found it valid, and the last walk that reached it. Sets of entries would be much slower. */
  validIn = 0;
  reachedBy = 0;
  /** Another has taken its place, so nothing that rests on it is valid. */
  isStale = false;
  /** Its index among the entries that are under way, or -1. */
  position = -1;
  /** The outermost entry under way that it needs, and that therefore is in a cycle with it. */
  head: Entry | undefined = undefined;

  constructor(
    public compute: (() => unknown) | undefined,
    /** For an answer of the file tree, how to ask again. */
    readonly ask?: (tree: FileTree) => unknown,
  ) {}
}

/** All that checks share. It is dropped as a whole, since its values hold each other's nodes. */
class Generation {
  readonly tables = new Map<string, Map<unknown, Entry>>();
  /** In the order of their offsets, which start past those of any checked file. */
  readonly files: { readonly file: string; readonly module: Module; readonly start: number; readonly end: number }[] =
    [];
  /** A rough count of the bytes that it holds. */
  size = 0;
}

const maxSize = 120_000_000;
const [sizeOfEntry, sizeOfCharacter] = [500, 8];
let latest = new Generation();
let lastMark = 0;

/** Past this many entries under way on the call stack, the stack is unwound and the innermost goes first. */
const maxNesting = 16;
const unwind = Symbol("unwind");

/** Made out here, so that it holds no view. */
function queryOf(method: keyof FileTree, args: readonly unknown[]): (tree: FileTree) => unknown {
  return (tree: FileTree): unknown => (tree[method] as (...given: unknown[]) => unknown)(...args);
}

function isSameAnswer(a: unknown, b: unknown): boolean {
  return a === b || (Array.isArray(a) && Array.isArray(b) && a.join("\0") === b.join("\0"));
}

function headOf(entry: Entry | undefined): Entry | undefined {
  let each = entry;
  while (each && each.position < 0) each = each.head;
  return each;
}

/**
 * One view of a project's files. What is memoized through it is shared with every other view, in which it is used
 * only if the tree still gives all the answers that it rests on. Those are asked again, so the tree hears of them.
 */
export class Revision {
  private readonly generation: Generation;
  private readonly mark = ++lastMark;
  private readonly underWay: Entry[] = [];
  private nesting = 0;

  constructor(private readonly tree: FileTree) {
    if (latest.size > maxSize) latest = new Generation();
    this.generation = latest;
  }

  ask<Method extends keyof FileTree>(
    method: Method,
    ...args: Parameters<FileTree[Method]>
  ): ReturnType<FileTree[Method]> {
    const key = args.length === 1 ? args[0] : args.join("\0");
    const ask = queryOf(method, args);
    return this.valueOf(method, key, () => ask(this.tree), ask) as ReturnType<FileTree[Method]>;
  }

  /**
   * `compute` must read files only through this view. A value that needs itself, by a cycle of any length, is
   * undefined, and so is each value in that cycle: none depends on which was asked for first.
   */
  memoized<T>(table: string, key: unknown, compute: () => T): T | undefined {
    return this.valueOf(table, key, compute) as T | undefined;
  }

  /** Gives an imported file offsets of its own. */
  parse(file: string, text: string): Module {
    const { files } = this.generation;
    const module = parseLazily(text, (files.at(-1)?.end ?? maxFileBytes) + 1);
    files.push({ file, module, start: module.start, end: module.end });
    this.generation.size += sizeOfCharacter * text.length;
    return module;
  }

  /** The imported file that an offset is in. */
  fileAt(offset: number): { readonly file: string; readonly module: Module } | undefined {
    const { files } = this.generation;
    return offset > maxFileBytes ? files[indexAt(files, offset)] : undefined;
  }

  private valueOf(name: string, key: unknown, compute: () => unknown, ask?: Entry["ask"]): unknown {
    const { tables } = this.generation;
    const table = tables.get(name) ?? (tables.set(name, new Map()).get(name) as Map<unknown, Entry>);
    let entry = table.get(key);
    if (!entry || !this.isValid(entry)) {
      if (entry) entry.isStale = true;
      entry = new Entry(compute, ask);
      table.set(key, entry);
      this.generation.size += sizeOfEntry;
      this.evaluate(entry);
    }
    const reader = this.underWay.at(-1);
    if (reader) {
      if (entry.lastReader !== reader) reader.inputs.push(entry);
      entry.lastReader = reader;
      const head = headOf(entry);
      if (head && head.position < (reader.head?.position ?? Number.POSITIVE_INFINITY)) reader.head = head;
    }
    return entry.value;
  }

  private isValid(root: Entry): boolean {
    if (root.validIn === this.mark) return true;
    const walk = ++lastMark;
    const reached = [root];
    for (const entry of reached) {
      if (entry.isStale || (entry.ask && !isSameAnswer(entry.ask(this.tree), entry.value))) return false;
      for (const input of entry.inputs) {
        if (input.validIn !== this.mark && input.reachedBy !== walk) reached.push(input);
        input.reachedBy = walk;
      }
    }
    for (const entry of reached) entry.validIn = this.mark;
    return true;
  }

  private evaluate(entry: Entry): void {
    const { underWay } = this;
    entry.validIn = this.mark;
    entry.position = underWay.push(entry) - 1;
    if (this.nesting >= maxNesting) throw unwind;
    if (this.nesting > 0) this.finish(entry);
    else while (underWay.length > 0) this.resume();
  }

  private resume(): void {
    try {
      this.finish(this.underWay.at(-1) as Entry);
    } catch (error) {
      this.nesting = 0;
      if (error === unwind) return;
      for (const entry of this.underWay.splice(0))
        Object.assign(entry, { isStale: true, validIn: 0, position: -1, head: undefined, compute: undefined });
      throw error;
    }
  }

  private finish(entry: Entry): void {
    this.nesting++;
    const value = entry.compute?.();
    this.nesting--;
    this.underWay.pop();
    entry.position = -1;
    entry.value = entry.head ? undefined : value;
    if (entry.head === entry) entry.head = undefined;
    // The function holds the check that first asked.
    entry.compute = undefined;
  }
}
