// Finds where a module's top-level variables are used, and not others of the same names.
import type { AnyNode, Identifier, Pattern } from "acorn";
import type { FunctionNode } from "./acorn.ts";
import { LeanParser } from "./parser.ts";

export interface Use extends Identifier {
  called?: boolean;
  shorthand?: boolean;
}

export function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap((each) => namesIn("value" in each ? each.value : each));
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "RestElement":
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

export class VariableFinder extends LeanParser {
  /**
   * Each use of a watched name, or each assignment if none is watched; and each `arguments` outside
   * a function. Those of a scope's own variables are taken out as it ends.
   */
  readonly uses: Use[] = [];
  /** It has a direct eval(), which may use any variable. */
  evals = false;
  readonly #watched?: Set<string>;

  constructor(text: string, watched?: Set<string>) {
    super(text);
    this.#watched = watched;
  }

  #note(use: Use): void {
    const stray = use.name === "arguments" && this.currentThisScope() === this.scopeStack[0];
    if (stray || this.#watched?.has(use.name)) this.uses.push(use);
  }

  #forget(from: number, isLocal: (use: Use) => boolean): void {
    const { uses } = this;
    let kept = uses.length;
    while (kept && (uses[kept - 1] as Use).start >= from) kept--;
    for (let at = kept; at < uses.length; at++) {
      const use = uses[at] as Use;
      if (!isLocal(use)) uses[kept++] = use;
    }
    uses.length = kept;
  }

  #forgetOwnName(node: AnyNode): AnyNode {
    const named = node.type === "FunctionExpression" || node.type === "ClassExpression";
    if (named && node.id) this.#forget(node.start, ({ name }) => name === node.id?.name);
    return node;
  }

  checkLValSimple(target: AnyNode, binding?: number, clashes?: unknown): void {
    if (!binding && !this.#watched && target.type === "Identifier") this.uses.push(target);
    super.checkLValSimple(target, binding, clashes);
  }

  parseExprAtom(patternErrors?: unknown, forInit?: unknown, forNew?: unknown): AnyNode {
    const { start } = this;
    const node = super.parseExprAtom(patternErrors, forInit, forNew);
    if (node.type === "Identifier" && node.start === start) this.#note(node);
    return node;
  }

  parseProperty(isPattern: boolean, patternErrors: unknown): AnyNode {
    const node = super.parseProperty(isPattern, patternErrors);
    if (!isPattern && node.type === "Property" && node.shorthand) {
      this.#note(Object.assign(node.key as Identifier, { shorthand: true }));
    }
    return node;
  }

  parseSubscript(
    base: AnyNode,
    at: number,
    place: unknown,
    noCalls: boolean,
    ...rest: unknown[]
  ): AnyNode {
    const node = super.parseSubscript(base, at, place, noCalls, ...rest);
    const calls = node.type === "CallExpression" || node.type === "TaggedTemplateExpression";
    if (calls && !noCalls && base.type === "Identifier") {
      (base as Use).called = true;
      this.evals ||= base.name === "eval";
    }
    return node;
  }

  parseLabeledStatement(node: unknown, name: string, label: Identifier, context: unknown): AnyNode {
    this.#forget(label.start, () => true);
    return super.parseLabeledStatement(node, name, label, context);
  }

  enterScope(flags: number): void {
    super.enterScope(flags);
    this.currentScope().from = this.start;
  }

  exitScope(): void {
    const { from = 0, lexical, var: vars } = this.currentScope();
    this.#forget(from, ({ name }) => lexical.indexOf(name) >= 0 || vars.indexOf(name) >= 0);
    super.exitScope();
  }

  parseCatchClauseParam(): AnyNode {
    const { start } = this;
    const node = super.parseCatchClauseParam();
    this.currentScope().from = start;
    return node;
  }

  /** Defaults see the parameters, but not the body's variables. `async (` is no use of a name. */
  parseFunctionBody(node: FunctionNode, arrow: boolean, method: boolean, forInit: unknown): void {
    this.currentScope().from = this.start;
    super.parseFunctionBody(node, arrow, method, forInit);
    let names: string[] | undefined;
    this.#forget(node.start, ({ name, start }) => {
      names ??= node.params.flatMap(namesIn);
      return start === node.start || names.includes(name);
    });
  }

  parseFunction(node: unknown, statement: number, ...rest: unknown[]): AnyNode {
    return this.#forgetOwnName(super.parseFunction(node, statement, ...rest));
  }

  parseClass(node: unknown, statement: unknown): AnyNode {
    return this.#forgetOwnName(super.parseClass(node, statement));
  }
}
