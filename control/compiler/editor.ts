// Gathers, while parsing, the edits for whatever a script cannot say. Each keeps every line.
import type { AnyNode, Identifier } from "acorn";
import type { Of } from "./acorn.ts";
import type { Edit } from "./program.ts";
import { VariableFinder } from "./variables.ts";

/** Whether a block has `using`, and whether one of those is an `await using`. */
type Holding = "nothing" | "sync" | "async";

function unusedWord(text: string): string {
  for (let count = 0; ; count++) {
    const word = `$_${count.toString(36)}`;
    if (!text.includes(word)) return word;
  }
}

const isUsing = (node?: AnyNode | null): node is Of<"VariableDeclaration"> =>
  node?.type === "VariableDeclaration" && node.kind.endsWith("using");

export class Editor extends VariableFinder {
  /** The name of the module's `Runtime`. Our other names begin with it. */
  readonly mark = unusedWord(this.input);
  /** Those at one place are in order. */
  readonly edits: Edit[] = [];
  editsFunctions = false;
  importsLater = false;
  awaits = false;
  holding: Holding = "nothing";
  /** What the loop that has just ended holds from start to end. */
  #loopHolding: Holding = "nothing";
  /** Where the statements begin that follow a label. */
  readonly #labelled = new Set<number>();
  /** The next expression is what a `for await` goes through. */
  #loopsOver = false;

  /** What follows keeps its column, if `text` fits. */
  replace(start: number, end: number, text: string): void {
    const blank = this.input.slice(start, end).replace(/./g, " ");
    const room = Math.min(text.length, blank.search(/[^ ]|$/));
    this.edits.push([start, end, text + blank.slice(room)]);
  }

  insert(at: number, text: string): void {
    this.edits.push([at, at, text]);
  }

  /** What goes before and after a block's statements. */
  guard(holding: Holding): [string, string] {
    if (holding === "nothing") return ["", ""];
    const [held, error] = [`${this.mark}u`, `${this.mark}e`];
    const fail = `catch(${error}){${held}.fail(${error})}`;
    const wait = holding === "async" ? `while(${held}.next())try{await ${held}.value}${fail}` : "";
    return [`const ${held}=${this.mark}.u();try{`, `}${fail}finally{${wait}${held}.end()}`];
  }

  /** `first` is the number of edits that there were when the parser was at `start`. */
  #enclose(first: number, start: number, end: number, before: string, after: string): void {
    this.edits.splice(first, 0, [start, start, before]);
    this.insert(end, after);
  }

  #hold(id: AnyNode, holding: Holding): string {
    const name = this.input.slice(id.start, id.end);
    return `${this.mark}u.add(${name}${holding === "async" ? ",true" : ""})`;
  }

  /** `using a = b` becomes `const a = b, {} = held.add(a)`. */
  #declare({ kind, start, declarations }: Of<"VariableDeclaration">): Holding {
    const holding = kind === "using" ? "sync" : "async";
    this.replace(start, declarations[0]?.start ?? start, "const ");
    for (const { id, init, end } of declarations) {
      if (init) this.insert(end, `,{}=${this.#hold(id, holding)}`);
    }
    this.editsFunctions = true;
    this.awaits ||= holding === "async" && !this.inFunction;
    return holding;
  }

  #block(start: number, parse: () => AnyNode): AnyNode {
    const outer = this.holding;
    const first = this.edits.length;
    this.holding = "nothing";
    const node = parse();
    if (this.holding !== "nothing") {
      this.#enclose(first, start, node.end - 1, ...this.guard(this.holding));
    }
    this.holding = outer;
    return node;
  }

  parseBlock(newScope?: boolean, node?: unknown, exitStrict?: boolean): AnyNode {
    return this.#block(this.start + 1, () => super.parseBlock(newScope, node, exitStrict));
  }

  parseClassStaticBlock(node: unknown): AnyNode {
    return this.#block(this.lastTokEnd, () => super.parseClassStaticBlock(node));
  }

  parseStatement(context: string | null, topLevel?: boolean, exports?: unknown): AnyNode {
    const { start } = this;
    const first = this.edits.length;
    const node = super.parseStatement(context, topLevel, exports);
    if (isUsing(node)) {
      const holding = this.#declare(node);
      if (this.holding !== "async") this.holding = holding;
      if (this.input[node.end - 1] !== ";") this.insert(node.end, ";");
    }
    // The guard goes around a loop's labels too, or `continue` could not name them.
    if (this.#loopHolding !== "nothing" && !this.#labelled.has(start)) {
      const [before, after] = this.guard(this.#loopHolding);
      this.#enclose(first, start, this.lastTokEnd, `{${before}`, `${after}}`);
      this.#loopHolding = "nothing";
    }
    return node;
  }

  parseLabeledStatement(node: unknown, name: string, label: Identifier, context: unknown): AnyNode {
    this.#labelled.add(this.start);
    return super.parseLabeledStatement(node, name, label, context);
  }

  parseForStatement(node: unknown): Of<"ForStatement" | "ForInStatement" | "ForOfStatement"> {
    const first = this.edits.length;
    const loop = super.parseForStatement(node);
    this.awaits ||= loop.type === "ForOfStatement" && loop.await && !this.inFunction;
    const head = loop.type === "ForStatement" ? loop.init : loop.left;
    if (!isUsing(head)) return loop;
    const holding = this.#declare(head);
    if (loop.type === "ForStatement") {
      this.#loopHolding = holding;
    } else {
      const [before, after] = this.guard(holding);
      const hold = head.declarations.map(({ id }) => this.#hold(id, holding));
      this.#enclose(first, loop.body.start, loop.end, `{${before}${hold};`, `${after}}`);
    }
    return loop;
  }

  parseForIn(node: { await?: boolean }, init: unknown): AnyNode {
    this.#loopsOver = node.await ?? false;
    return super.parseForIn(node, init);
  }

  /** Only in `yield*` does such an expression follow a star. */
  parseMaybeAssign(forInit?: unknown, patternErrors?: unknown, afterLeft?: unknown): AnyNode {
    const { start, input, lastTokEnd } = this;
    const iterated = this.#loopsOver || (input[lastTokEnd - 1] === "*" && this.inAsync);
    const first = this.edits.length;
    this.#loopsOver = false;
    const node = super.parseMaybeAssign(forInit, patternErrors, afterLeft);
    if (iterated) {
      this.#enclose(first, start, this.lastTokEnd, ` ${this.mark}.a(`, ")");
      this.editsFunctions = true;
    }
    return node;
  }

  parseAwait(forInit: unknown): AnyNode {
    this.awaits ||= !this.inFunction;
    return super.parseAwait(forInit);
  }

  parseExprImport(forNew: unknown): AnyNode {
    const node = super.parseExprImport(forNew);
    const calls = node.type === "ImportExpression";
    this.replace(node.start, node.start + "import".length, calls ? `${this.mark}.i` : this.mark);
    this.importsLater ||= calls;
    this.editsFunctions = true;
    return node;
  }

  /** In a script, `<!--` would begin a comment. */
  readToken_lt_gt(code: number): void {
    if (this.input.startsWith("<!--", this.pos)) {
      this.insert(this.pos + 1, `/*${this.mark}*/`);
      this.editsFunctions = true;
    }
    super.readToken_lt_gt(code);
  }
}
