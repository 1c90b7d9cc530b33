// acorn, made to keep no tree: that of a large module would not fit in an actor.
import type { AnyNode } from "acorn";
import { Acorn, type NameList } from "./acorn.ts";

const LIST_MAX = 64;

/** These stand for expressions that cannot turn out to be patterns. */
const VALUE = Object.freeze({ type: "Value" }) as unknown as AnyNode;
export const FUNCTION = Object.freeze({ type: "Function" }) as unknown as AnyNode;
const PROPERTY = Object.freeze({
  type: "Property",
  kind: "init",
  computed: true,
  value: VALUE,
}) as unknown as AnyNode;
const STATEMENT = Object.freeze({ type: "Statement" }) as unknown as AnyNode;

export class ParseError extends Error {
  constructor(
    readonly at: number,
    message: string,
  ) {
    super(message);
  }
}

/** acorn searches a list of a scope's names for each that it adds. */
class NameSet extends Set<string> implements NameList {
  readonly length = 0;
  push(name: string): void {
    this.add(name);
  }
  indexOf(name: string): number {
    return this.has(name) ? 0 : -1;
  }
}

function quick(names: NameList): NameList {
  return names.length > LIST_MAX ? new NameSet(names as string[]) : names;
}

const isDropped = (node: unknown): boolean =>
  node === VALUE || node === FUNCTION || node === PROPERTY;

export class LeanParser extends Acorn {
  constructor(text: string) {
    super({ ecmaVersion: "latest", sourceType: "module" }, text);
  }

  /** What has been dropped has no place, but it is near. */
  raise(at: number | undefined, message: string): never {
    throw new ParseError(at ?? this.lastTokStart, message);
  }

  raiseRecoverable(at: number | undefined, message: string): void {
    this.raise(at, message);
  }

  declareName(name: string, binding: number, at: number): void {
    super.declareName(name, binding, at);
    const scope = this.currentScope();
    scope.lexical = quick(scope.lexical);
    const outer = this.currentVarScope();
    outer.var = quick(outer.var);
  }

  parseBlock(newScope?: boolean, node?: unknown, exitStrict?: boolean): AnyNode {
    return Object.assign(super.parseBlock(newScope, node, exitStrict), { body: [] });
  }

  /** `export` reads a declaration, and a loop its body's place. */
  parseStatement(context: string | null, topLevel?: boolean, exports?: unknown): AnyNode {
    const node = super.parseStatement(context, topLevel, exports);
    return context || node.type.endsWith("Declaration") ? node : STATEMENT;
  }

  parseMaybeAssign(forInit?: unknown, patternErrors?: unknown, afterLeft?: unknown): AnyNode {
    const node = super.parseMaybeAssign(forInit, patternErrors, afterLeft);
    switch (node.type as AnyNode["type"] | "Function") {
      case "Identifier":
        return node;
      case "Function":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
      case "ClassExpression":
        return FUNCTION;
      case "ArrayExpression":
      case "ObjectExpression": {
        const { elements, properties } = node as { elements?: unknown[]; properties?: unknown[] };
        return patternErrors && !(elements ?? properties)?.some(isDropped) ? node : VALUE;
      }
      case "AssignmentExpression":
      case "ChainExpression":
      case "MemberExpression":
        return patternErrors ? node : VALUE;
      default:
        return VALUE;
    }
  }

  parseProperty(isPattern: boolean, patternErrors: unknown): AnyNode {
    const node = super.parseProperty(isPattern, patternErrors);
    if (node.type !== "Property" || !isDropped(node.value)) return node;
    const { name, value } = node.key as { name?: string; value?: unknown };
    return (name ?? value) === "__proto__" ? node : PROPERTY;
  }
}
