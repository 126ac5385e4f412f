/** A parameter that a call must give. */
export interface RequiredParameter {
  readonly name: string;
  readonly type?: "tensor" | "tensors";
  readonly keywordOnly?: true;
}

export type ApiKind = "module" | "class" | "function" | "method" | "static method" | "property" | "value";

/** What introspection of real PyTorch found out about an object. */
export interface Definition {
  readonly kind: ApiKind;
  /** Where it is defined. */
  readonly module?: string;
  readonly signature?: string;
  /** Without `self`. Absent where the signature cannot be read. */
  readonly required?: readonly RequiredParameter[];
  /** By parameter, and for `return`. Only from the user's own Python. */
  readonly annotations?: Readonly<Record<string, string>>;
  /** The name of its entry in PyTorch's OpInfo database. */
  readonly opInfo?: string;
  /** Of a class: its bases, in the order in which Python searches them. */
  readonly bases?: readonly string[];
  /** Of a namedtuple. */
  readonly fields?: readonly string[];
  /** Of a dataclass. */
  readonly dataFields?: readonly string[];
  /** Of a typed storage class. */
  readonly dtype?: string;
}

/** data/generated/pytorch.json. A member is recorded once, on the class that defines it. */
export interface Introspection {
  readonly format: 1;
  readonly torch: string;
  /** By the object's usual name. */
  readonly definitions: Readonly<Record<string, Definition>>;
  /** From an object's other names to its usual one. */
  readonly aliases: Readonly<Record<string, string>>;
  /** From a name that the support tables give a class, and PyTorch does not, to its usual one. */
  readonly misplaced: Readonly<Record<string, string>>;
}
