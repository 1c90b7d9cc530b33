/**
 * Compiles a gadget's modules for lib:modules. Only an actor that has to compile loads this.
 *
 * Each module becomes a script by a few edits, so its lines stay where they were. An import is a
 * constant, unless its value can change or may not be there yet: then each use reads the exporter's
 * variable. The exporter's own code is never edited for that.
 */
import { getLineInfo } from "acorn";
import { errorOf } from "./failure.ts";
import { Graph } from "./graph.ts";
import { checkJson } from "./json.ts";
import { type Outline, SourceModule } from "./module.ts";
import { ParseError } from "./parser.ts";
import {
  type Compiled,
  ENTRY,
  type Failure,
  type Link,
  noSuchModule,
  resolve,
  WORKERS,
} from "./program.ts";

function failureAt(text: string, at: number, type: Failure["type"], message: string): Failure {
  const { line, column } = getLineInfo(text, at);
  return { type, message, line, column: column + 1 };
}

function failureOf(text: string, thrown: unknown): Failure {
  if (thrown instanceof ParseError)
    return failureAt(text, thrown.at, "SyntaxError", thrown.message);
  return failureAt(text, 0, "Error", `It could not be compiled: ${thrown}`);
}

const failed = (failure: Failure): Compiled => ({
  failure,
  requests: [],
  imports: [],
  exports: [],
  edits: [],
});

/** Of a module that is only values. */
function outlineOf(names: string[]): Outline {
  return {
    requests: new Map(),
    imports: new Map(),
    exports: new Map(names.map((name) => [name, name])),
    stars: [],
    hoisted: new Set(names),
    mayChange: () => false,
  };
}

function parse(name: string, text: string): Outline {
  if (name.endsWith(".json")) {
    checkJson(text);
    return outlineOf(["default"]);
  }
  const module = new SourceModule(text);
  module.parse();
  return module;
}

function link(graph: Graph, files: Set<string>, name: string, module: SourceModule): Compiled {
  for (const [specifier, at] of module.requests) {
    if (files.has(resolve(name, specifier))) continue;
    return failed(failureAt(module.input, at, "Error", noSuchModule(name, specifier)));
  }
  for (const wanted of [...module.imports.values(), ...module.exports.values()]) {
    if (typeof wanted === "string") continue;
    const found = graph.follow(name, wanted);
    if (found !== "missing" && found !== "ambiguous") continue;
    const what = `export '${wanted.name}' in module '${resolve(name, wanted.specifier)}'`;
    const message = found === "missing" ? `Could not find ${what}` : `The ${what} is ambiguous`;
    return failed(failureAt(module.input, wanted.at, "SyntaxError", message));
  }
  const cyclic = graph.isCyclic(name);
  const imports: Link[] = [];
  const live = new Set<string>();
  for (const [variable, wanted] of module.imports) {
    const binding = graph.follow(name, wanted);
    if (typeof binding === "string") continue;
    imports.push([variable, ...binding]);
    if (!graph.isSettled(binding, cyclic)) live.add(variable);
  }
  const plain =
    name === ENTRY && !cyclic && !module.awaits && !module.evals && !graph.isImported(name);
  return {
    requests: [...new Set([...module.requests.keys()].map((each) => resolve(name, each)))],
    imports,
    exports: graph.exportsOf(name),
    edits: module.finish(live, cyclic, plain),
    awaits: module.awaits || undefined,
    cyclic: cyclic || undefined,
    plain: plain || undefined,
    mark: module.editsFunctions ? module.mark : undefined,
  };
}

/** Compiles server.js and whichever of `names` it may import. A mistake fails only its module. */
export function compile(
  names: string[],
  read: (name: string) => string,
  builtins: string[],
): Record<string, Compiled> {
  const files = new Set([...names, WORKERS]);
  const graph = new Graph([[WORKERS, outlineOf(builtins)]]);
  const modules: Record<string, Compiled> = Object.create(null);
  const needed = new Set([ENTRY]);
  for (const name of needed) {
    if (name === WORKERS || !files.has(name)) continue;
    const text = read(name);
    try {
      const outline = parse(name, text);
      graph.set(name, outline);
      for (const specifier of outline.requests.keys()) needed.add(resolve(name, specifier));
      if (outline instanceof SourceModule && outline.importsLater) {
        for (const other of names) needed.add(other);
      }
    } catch (thrown) {
      modules[name] = failed(failureOf(text, thrown));
    }
  }
  for (const [name, outline] of graph) {
    modules[name] =
      outline instanceof SourceModule
        ? link(graph, files, name, outline)
        : { requests: [], imports: [], exports: graph.exportsOf(name), edits: [] };
  }
  return modules;
}

/** What is wrong with `text` as a client.js, if anything. */
export function checkClient(text: string): Error | undefined {
  const client = new SourceModule(text);
  try {
    client.parse();
    for (const [specifier, at] of client.requests) {
      throw new ParseError(
        at,
        `No such module "${specifier}", imported from "client.js". ` +
          "A client can import nothing: put all its code in that file.",
      );
    }
  } catch (thrown) {
    // A limit of this parser, such as its stack, is not one of a browser's.
    const wrong = thrown instanceof ParseError && !thrown.message.startsWith("Not enough stack");
    if (wrong) return errorOf("client.js", failureOf(text, thrown));
  }
  return undefined;
}
