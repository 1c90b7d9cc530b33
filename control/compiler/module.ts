// Reads one module: what it imports and exports, and the edits that make a script of it.
import type { AnyNode, Identifier, Literal } from "acorn";
import type { FunctionNode, Of } from "./acorn.ts";
import { Editor } from "./editor.ts";
import { FUNCTION } from "./parser.ts";
import type { Edit } from "./program.ts";
import { namesIn, type Use, VariableFinder } from "./variables.ts";

/** Something of another module's: an export, or the namespace if `name` is null. */
export interface Import {
  specifier: string;
  name: string | null;
  at: number;
}

/** What linking needs to know of any kind of module. */
export interface Outline {
  /** Each specifier, and where it first is. */
  requests: Map<string, number>;
  /** By the variable's name. */
  imports: Map<string, Import>;
  /** By the export's name. A string names a variable, which may be an import. */
  exports: Map<string, string | Import>;
  /** The specifiers of `export *`. */
  stars: string[];
  /** The variables that have their values before any module runs. */
  hoisted: Set<string>;
  mayChange(variable: string): boolean;
}

const nameOf = (node: Identifier | Literal): string =>
  node.type === "Identifier" ? node.name : String(node.value);

export class SourceModule extends Editor implements Outline {
  readonly requests = new Map<string, number>();
  readonly imports = new Map<string, Import>();
  readonly exports = new Map<string, string | Import>();
  readonly stars: string[] = [];
  readonly hoisted = new Set<string>();
  readonly #default = `${this.mark}default`;
  #defaultStart = 0;
  #defaultParams = 0;
  #assigned?: Set<string>;

  mayChange(variable: string): boolean {
    this.#assigned ??= new Set(this.uses.map(({ name }) => name));
    return this.evals || this.#assigned.has(variable);
  }

  #request(source: Literal): string {
    const specifier = nameOf(source);
    if (!this.requests.has(specifier)) this.requests.set(specifier, source.start);
    return specifier;
  }

  parseImport(node: unknown): Of<"ImportDeclaration"> {
    const declaration = super.parseImport(node);
    const specifier = this.#request(declaration.source);
    for (const each of declaration.specifiers) {
      const whole = each.type === "ImportNamespaceSpecifier";
      const name = each.type === "ImportSpecifier" ? nameOf(each.imported) : "default";
      this.imports.set(each.local.name, { specifier, name: whole ? null : name, at: each.start });
    }
    this.replace(declaration.start, declaration.end, ";");
    return declaration;
  }

  parseFunctionParams(node: FunctionNode): void {
    if (node.start === this.#defaultStart) this.#defaultParams = this.start;
    super.parseFunctionParams(node);
  }

  parseFunction(node: unknown, statement: number, ...rest: unknown[]): AnyNode {
    const outermost = this.scopeStack.length === 1;
    const parsed = super.parseFunction(node, statement, ...rest);
    if (outermost && parsed.type === "FunctionDeclaration") {
      this.hoisted.add(parsed.id?.name ?? this.#default);
    }
    return parsed;
  }

  parseExportDefaultDeclaration(): AnyNode {
    this.#defaultStart = this.start;
    return super.parseExportDefaultDeclaration();
  }

  #exportDefault({ start, end, declaration }: Of<"ExportDefaultDeclaration">): void {
    const declares = declaration.type.endsWith("Declaration");
    const id = declares ? (declaration as { id?: Identifier }).id : undefined;
    this.exports.set("default", id?.name ?? this.#default);
    if (id) {
      this.replace(start, this.#defaultStart, ";");
    } else if (declaration.type === "FunctionDeclaration") {
      // The name takes its room from `export default`.
      this.replace(start, this.#defaultStart, ";");
      const blank = this.edits.at(-1) as Edit;
      blank[2] = blank[2].replace(new RegExp(` {0,${this.#default.length + 1}}$`), "");
      this.insert(this.#defaultParams, ` ${this.#default}`);
      this.editsFunctions = true;
    } else {
      const unnamed = declares || declaration === FUNCTION;
      this.replace(
        start,
        this.#defaultStart,
        `;const ${this.#default}=${unnamed ? "{default:" : ""}`,
      );
      const last = !declares && this.input[end - 1] === ";" ? end - 1 : end;
      this.insert(last, unnamed ? "}.default;" : ";");
    }
  }

  parseExport(
    node: unknown,
    exports: unknown,
  ): Of<`Export${"All" | "Default" | "Named"}Declaration`> {
    const parsed = super.parseExport(node, exports);
    if (parsed.type === "ExportDefaultDeclaration") {
      this.#exportDefault(parsed);
      return parsed;
    }
    const specifier = parsed.source ? this.#request(parsed.source) : undefined;
    const declaration = "declaration" in parsed ? parsed.declaration : undefined;
    if (declaration) {
      const ids = "declarations" in declaration ? declaration.declarations : [declaration];
      for (const name of ids.flatMap(({ id }) => namesIn(id))) this.exports.set(name, name);
    } else if (parsed.type === "ExportNamedDeclaration") {
      for (const { local, exported, start: at } of parsed.specifiers) {
        const name = nameOf(local);
        this.exports.set(
          nameOf(exported),
          specifier === undefined ? name : { specifier, name, at },
        );
      }
    } else if (parsed.exported) {
      const whole = { specifier: nameOf(parsed.source), name: null, at: parsed.start };
      this.exports.set(nameOf(parsed.exported), whole);
    } else {
      this.stars.push(nameOf(parsed.source));
    }
    this.replace(parsed.start, declaration?.start ?? parsed.end, ";");
    return parsed;
  }

  /** Has each use of a `live` import read it from its module. Only then is it parsed again. */
  #editUses(live: Set<string>): void {
    const finder = live.size ? new VariableFinder(this.input, live) : undefined;
    finder?.parse();
    const uses: Use[] = finder?.uses ?? this.uses.filter(({ name }) => name === "arguments");
    for (const { name, start, end, called, shorthand } of uses) {
      const read = name === "arguments" ? `${this.mark}${name}` : `${this.mark}v.${name}`;
      const value = called ? `${this.mark}.c(${read})` : read;
      this.replace(start, end, shorthand ? `${name}:${value}` : value);
      this.editsFunctions = true;
    }
  }

  /** All the edits, in order. Imports that are not `live` become constants. */
  finish(live: Set<string>, cyclic: boolean, plain: boolean): Edit[] {
    const { mark, input } = this;
    this.#editUses(live);
    if (input.startsWith("#!")) this.replace(0, 2, "//");

    const constants = [...this.imports.keys()].filter((name) => !live.has(name));
    const getters = [...new Set(this.exports.values())]
      .filter((name) => typeof name === "string" && !this.imports.has(name))
      .map((name) => `["${name}"]:()=>${name}`);
    const rename = this.hoisted.has(this.#default)
      ? `({}).constructor.defineProperty(${this.#default},"name",{value:"default"});`
      : "";
    const generator = plain ? "function" : `${this.awaits ? "async " : ""}function*`;
    // Only `with` can show a live import to eval(). It is slow, so nothing else relies on it.
    const [open, close] =
      this.evals && live.size
        ? [`(function(${mark},${mark}v){with(${mark}v)return ${generator}(){`, "}()})"]
        : [`(${generator}(${mark},${mark}v){`, "})"];
    const [before, after] = this.guard(this.holding);
    const head = `${open}"use strict";${before}${mark}x();${plain ? "" : "yield;"}const{${constants}}=${mark}v;`;
    const tail = `\n;function ${mark}x(){${rename}${mark}.x({${getters}})}${after}${close}`;
    return [
      [0, 0, cyclic ? `${head}yield;` : head],
      ...this.edits.sort((a, b) => a[0] - b[0] || a[1] - b[1]),
      [input.length, input.length, tail],
    ];
  }
}
