// The types of those insides of acorn's parser that its plug-ins, such as ours, override.
import { type AnyNode, type Identifier, type Options, Parser, type Pattern } from "acorn";

export interface NameList {
  readonly length: number;
  push(name: string): void;
  indexOf(name: string): number;
}

export interface Scope {
  var: NameList;
  lexical: NameList;
  /** Ours: where its names begin to hold. */
  from?: number;
}

export type Of<Type extends AnyNode["type"]> = Extract<AnyNode, { type: Type }>;

export interface FunctionNode {
  start: number;
  params: Pattern[];
}

declare class Insides {
  constructor(options: Options, input: string);
  input: string;
  /** Of the token that comes next, and of the one before it. */
  start: number;
  pos: number;
  lastTokStart: number;
  lastTokEnd: number;
  readonly inFunction: boolean;
  readonly inAsync: boolean;
  scopeStack: Scope[];

  parse(): unknown;
  raise(at: number | undefined, message: string): never;
  raiseRecoverable(at: number | undefined, message: string): void;
  readToken_lt_gt(code: number): void;

  currentScope(): Scope;
  currentVarScope(): Scope;
  currentThisScope(): Scope;
  enterScope(flags: number): void;
  exitScope(): void;
  declareName(name: string, binding: number, at: number): void;
  checkLValSimple(target: AnyNode, binding?: number, clashes?: unknown): void;

  parseStatement(context: string | null, topLevel?: boolean, exports?: unknown): AnyNode;
  parseBlock(newScope?: boolean, node?: unknown, exitStrict?: boolean): AnyNode;
  parseClassStaticBlock(node: unknown): AnyNode;
  parseLabeledStatement(node: unknown, name: string, label: Identifier, context: unknown): AnyNode;
  parseForStatement(node: unknown): Of<"ForStatement" | "ForInStatement" | "ForOfStatement">;
  parseForIn(node: { await?: boolean }, init: unknown): AnyNode;
  parseCatchClauseParam(): AnyNode;
  parseImport(node: unknown): Of<"ImportDeclaration">;
  parseExport(
    node: unknown,
    exports: unknown,
  ): Of<`Export${"All" | "Default" | "Named"}Declaration`>;
  parseExportDefaultDeclaration(): AnyNode;
  parseFunction(node: unknown, statement: number, ...rest: unknown[]): AnyNode;
  parseFunctionParams(node: FunctionNode): void;
  parseFunctionBody(node: FunctionNode, arrow: boolean, method: boolean, forInit: unknown): void;
  parseClass(node: unknown, statement: unknown): AnyNode;

  parseMaybeAssign(forInit?: unknown, patternErrors?: unknown, afterLeft?: unknown): AnyNode;
  parseExprAtom(patternErrors?: unknown, forInit?: unknown, forNew?: unknown): AnyNode;
  parseSubscript(
    base: AnyNode,
    at: number,
    place: unknown,
    noCalls: boolean,
    ...rest: unknown[]
  ): AnyNode;
  parseProperty(isPattern: boolean, patternErrors: unknown): AnyNode;
  parseExprImport(forNew: unknown): AnyNode;
  parseAwait(forInit: unknown): AnyNode;
}

export const Acorn = Parser as unknown as typeof Insides;
