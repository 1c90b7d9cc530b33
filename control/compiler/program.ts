// What the compiler makes and the loader runs. cosd stores it as JSON, beside the source.

/** Raise it with any change to these types, or to what the compiler makes of some source. */
export const VERSION = 3;

export const ENTRY = "server.js";
export const WORKERS = "cloudflare:workers";

/** Puts `text` in place of a range of the source. */
export type Edit = [start: number, end: number, text: string];

/** Says that `name` stands for a module's own variable; or for its namespace, if that is null. */
export type Link = [name: string, module: string, variable: string | null];

/** Why a module cannot be loaded. Lines and columns count from 1. */
export interface Failure {
  type: "Error" | "SyntaxError";
  message: string;
  line: number;
  column: number;
}

export interface Compiled {
  failure?: Failure;
  /** The modules that run before it. */
  requests: string[];
  imports: Link[];
  exports: Link[];
  /** In order. They make a script whose value is a `Body`. A JSON module has none. */
  edits: Edit[];
  /** It has a top-level `await`. */
  awaits?: boolean;
  /** It imports itself, perhaps through others. */
  cyclic?: boolean;
  /** Nothing needs it before it runs, so its script gives a plain function: that parses sooner. */
  plain?: boolean;
  /** If functions have been edited: a word that each such edit has, and the source has not. */
  mark?: string;
}

export interface Program {
  version: string;
  modules: Record<string, Compiled>;
}

export type Getters = Record<string, () => unknown>;

/** What a script calls. The names are short, so that an edit fits where the source's word was. */
export interface Runtime {
  /** Hands over the variables that the module exports. */
  x(getters: Getters): void;
  /** import() */
  i(specifier: unknown, options?: unknown): Promise<object>;
  /** Gives its argument, so that calling an import passes no `this`. */
  c(callee: unknown): unknown;
  /** Takes what is iterated over asynchronously. */
  a(source: unknown): unknown;
  /** Begins a block that has `using` (lib:using). */
  u(): object;
  meta: object;
}

/**
 * A module's first step hands over its variables, and its last runs its statements. A cyclic one
 * has a step between them, which reads its imports. `imports` has an accessor for each.
 */
export type Steps = Generator<void, void> | AsyncGenerator<void, void>;
export type Body = (runtime: Runtime, imports: object) => Steps;

/** The name of the file that `specifier` means, whether or not there is one. */
export function resolve(importer: string, specifier: string): string {
  if (specifier === WORKERS) return specifier;
  const path = specifier.startsWith("/") ? [] : importer.split("/").slice(0, -1);
  for (const part of specifier.split("/")) {
    if (part === "..") path.pop();
    else if (part && part !== ".") path.push(part);
  }
  return path.join("/");
}

export function noSuchModule(importer: string, specifier: string): string {
  return (
    `No such module "${specifier}", imported from "${importer}". ` +
    `A gadget can import its own files, by their whole names, and "${WORKERS}".`
  );
}
