import type { Span } from "../text/edits";
import type { Line } from "./outline";

interface Syntax extends Span {
  /** Set once, by the parser. Never left out, so that all nodes of a kind have one layout in V8. */
  parent: Node | undefined;
}

export interface Name extends Syntax {
  readonly kind: "name";
  readonly id: string;
}

export interface Attribute extends Syntax {
  readonly kind: "attribute";
  readonly object: Expression;
  readonly name: string;
  /** The length of the object's text, brackets around it included. */
  readonly objectLength: number;
}

export interface Call extends Syntax {
  readonly kind: "call";
  readonly callee: Expression;
  readonly args: readonly Expression[];
  readonly keywords: readonly Keyword[];
}

/** `name=value`, or `**value` when it has no name. */
export interface Keyword extends Syntax {
  readonly kind: "keyword";
  readonly name: string | undefined;
  readonly value: Expression;
}

export interface Subscript extends Syntax {
  readonly kind: "subscript";
  readonly object: Expression;
  readonly indices: readonly Expression[];
}

/** Literal text between a string's quotes, with escapes left as written. */
export interface TextPart extends Syntax {
  readonly kind: "text";
  readonly text: string;
}

/** One literal, or several side by side. The expressions among its parts are f-string fields. */
export interface StringLiteral extends Syntax {
  readonly kind: "string";
  readonly parts: readonly (TextPart | Expression)[];
}

export interface Constant extends Syntax {
  readonly kind: "constant";
  readonly value: number | boolean | null;
}

export interface Collection extends Syntax {
  readonly kind: "collection";
  readonly type: "list" | "tuple" | "set";
  readonly items: readonly Expression[];
}

/** `key: value`, or `**value` when it has no key. */
export interface Entry extends Syntax {
  readonly kind: "entry";
  readonly key: Expression | undefined;
  readonly value: Expression;
}

export interface Dictionary extends Syntax {
  readonly kind: "dictionary";
  readonly entries: readonly Entry[];
}

/** `for target in source`, or `if source` when it has no target. */
export interface Clause extends Syntax {
  readonly kind: "clause";
  readonly target: Expression | undefined;
  readonly source: Expression;
}

export interface Comprehension extends Syntax {
  readonly kind: "comprehension";
  readonly element: Expression | Entry;
  readonly clauses: readonly Clause[];
}

export interface Unary extends Syntax {
  readonly kind: "unary";
  readonly operator: string;
  readonly operand: Expression;
}

export interface Binary extends Syntax {
  readonly kind: "binary";
  readonly operator: string;
  readonly left: Expression;
  readonly right: Expression;
}

export interface Logical extends Syntax {
  readonly kind: "logical";
  readonly operator: "and" | "or";
  readonly left: Expression;
  readonly right: Expression;
}

export interface Comparison extends Syntax {
  readonly kind: "comparison";
  readonly operators: readonly string[];
  readonly operands: readonly Expression[];
}

export interface Conditional extends Syntax {
  readonly kind: "conditional";
  readonly ifTrue: Expression;
  readonly test: Expression;
  readonly ifFalse: Expression;
}

export interface Lambda extends Syntax {
  readonly kind: "lambda";
  readonly parameters: readonly Parameter[];
  readonly result: Expression;
}

export interface Walrus extends Syntax {
  readonly kind: "walrus";
  readonly target: Name;
  readonly value: Expression;
}

export interface Starred extends Syntax {
  readonly kind: "starred";
  readonly value: Expression;
}

/** An expression with no value to follow (`await`, `yield`, a slice, `...`), or one that is half typed. */
export interface Opaque extends Syntax {
  readonly kind: "opaque";
  readonly type: string;
  readonly parts: readonly Expression[];
}

export type Expression =
  | Name
  | Attribute
  | Call
  | Subscript
  | StringLiteral
  | Constant
  | Collection
  | Dictionary
  | Comprehension
  | Unary
  | Binary
  | Logical
  | Comparison
  | Conditional
  | Lambda
  | Walrus
  | Starred
  | Opaque;

export interface Parameter extends Syntax {
  readonly kind: "parameter";
  readonly name: string;
  readonly mode: "plain" | "keyword-only" | "*" | "**";
  readonly fallback: Expression | undefined;
}

export interface ExpressionStatement extends Syntax {
  readonly kind: "expression";
  readonly value: Expression;
}

/** `a = b = value`, or with an operator `a += value`. */
export interface Assignment extends Syntax {
  readonly kind: "assignment";
  readonly targets: readonly Expression[];
  readonly operator: string | undefined;
  readonly value: Expression;
}

/** One name of an import statement: `name` is dotted in `import a.b`, and `*` in a star import. */
export interface Alias extends Syntax {
  readonly kind: "alias";
  readonly name: string;
  readonly as: string | undefined;
}

export interface Import extends Syntax {
  readonly kind: "import";
  /** What follows `from`, leading dots included. */
  readonly from: string | undefined;
  readonly aliases: readonly Alias[];
}

/** A keyword and the expressions after it. */
export interface Command extends Syntax {
  readonly kind: "return" | "raise" | "assert" | "del" | "global" | "nonlocal" | "pass" | "break" | "continue";
  readonly values: readonly Expression[];
}

/** A line that is not yet Python, with the expressions that could be read in it. */
export interface Unfinished extends Syntax {
  readonly kind: "unfinished";
  readonly values: readonly Expression[];
  readonly body: readonly Statement[];
}

/** One arm of a compound statement: its header's expression and `as` target, if any, and its block. */
export interface Arm extends Syntax {
  readonly kind: "arm";
  readonly keyword: "if" | "elif" | "else" | "while" | "for" | "try" | "except" | "finally" | "case";
  readonly test: Expression | undefined;
  readonly target: Expression | undefined;
  readonly body: readonly Statement[];
}

export interface Compound extends Syntax {
  readonly kind: "if" | "while" | "for" | "try";
  readonly arms: readonly Arm[];
}

/** A `case` arm's test is its pattern, read as an expression. */
export interface Match extends Syntax {
  readonly kind: "match";
  readonly subject: Expression;
  readonly arms: readonly Arm[];
}

export interface WithItem extends Syntax {
  readonly kind: "with-item";
  readonly manager: Expression;
  readonly target: Expression | undefined;
}

export interface With extends Syntax {
  readonly kind: "with";
  readonly items: readonly WithItem[];
  readonly body: readonly Statement[];
}

interface Definition extends Syntax {
  readonly decorators: readonly Expression[];
  readonly name: Name;
  readonly body: readonly Statement[];
}

/** Its span starts at its first decorator. Its body is parsed when first read. */
export interface FunctionDefinition extends Definition {
  readonly kind: "function";
  readonly parameters: readonly Parameter[];
  readonly isAsync: boolean;
}

export interface ClassDefinition extends Definition {
  readonly kind: "class";
  readonly bases: readonly Expression[];
}

export type Statement =
  | ExpressionStatement
  | Assignment
  | Import
  | Command
  | Unfinished
  | Compound
  | Match
  | With
  | FunctionDefinition
  | ClassDefinition;

/** A statement at the top level, with its decorators and its later arms. It is parsed when first read. */
export interface Section extends Span {
  /** The name of the function or class that it is. */
  readonly defines: string | undefined;
  /** One, unless semicolons join several. */
  statements(): readonly Statement[];
}

export interface Module extends Syntax {
  readonly kind: "module";
  readonly text: string;
  readonly sections: readonly Section[];
  readonly body: readonly Statement[];
  /** Logical lines, at offsets in `text`. A header and the block on its own line are two. */
  readonly lines: readonly Line[];
  readonly comments: readonly Span[];
  /** No bracket or string is left open, so what is not in the tree is not in the file. */
  readonly isWhole: boolean;
}

export type Node =
  Module | Statement | Expression | Keyword | TextPart | Entry | Clause | Parameter | Alias | Arm | WithItem;
