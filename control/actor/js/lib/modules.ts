// Loads the gadget's modules. It parses nothing: lib:compiler has worked out what each needs.
// Every actor runs this, and each kind of iterator that it used would cost them all pages of memory.
import type * as Compiler from "lib:compiler";
import type * as Using from "lib:using";
import * as workers from "lib:workers";
import { evaluate, fileNames, readFile, sendCompiled } from "native:modules";
import { errorOf } from "../../../compiler/failure.ts";
import {
  type Body,
  type Compiled,
  ENTRY,
  type Getters,
  type Link,
  noSuchModule,
  type Program,
  type Runtime,
  resolve,
  type Steps,
  VERSION,
  WORKERS,
} from "../../../compiler/program.ts";
import { Evaluation } from "./modules/evaluation.ts";
import { closable } from "./modules/iteration.ts";
import { scriptOf } from "./modules/script.ts";

type Namespace = Record<string, unknown>;

const STORED = "/compiled";
const builtins = Object.keys(workers).filter((name) => name !== "default");
const version = `${VERSION} ${builtins}`;

let program: Program | undefined;
const modules: Record<string, Module | undefined> = Object.create(null);

function defineLinks(object: object, links: Link[]): void {
  for (let i = 0; i < links.length; i++) {
    const { 0: name, 1: from, 2: variable } = links[i];
    const module = moduleNamed(from);
    const get = variable === null ? () => module.namespace : module.getters[variable];
    Object.defineProperty(object, name, { get, enumerable: true });
  }
}

function* later(body: Body, runtime: Runtime, imports: object): Generator<void, void> {
  yield;
  body(runtime, imports);
}

function bodyOf(name: string, compiled: Compiled): Body {
  if (name === WORKERS) {
    return function* (runtime) {
      runtime.x(Object.fromEntries(builtins.map((key) => [key, () => Reflect.get(workers, key)])));
      yield;
    };
  }
  const source = readFile(name, true) ?? "";
  if (compiled.edits.length) {
    const body = evaluate(scriptOf(source, compiled), name) as Body;
    return compiled.plain ? (runtime, imports) => later(body, runtime, imports) : body;
  }
  const value: unknown = JSON.parse(source);
  return function* (runtime) {
    runtime.x({ default: () => value });
    yield;
  };
}

class Module {
  getters: Getters = {};
  /** Until this settles, a module that awaits is not at its last step. */
  ready: unknown;
  linked = false;
  readonly evaluation: Evaluation;
  readonly #compiled: Compiled;
  readonly #imports: object = Object.create(null);
  readonly #steps: Steps;
  #namespace?: Namespace;

  constructor(name: string, compiled: Compiled) {
    const runtime: Runtime = {
      x: (getters) => {
        this.getters = getters;
      },
      i: (specifier, options) => importFrom(name, specifier, options),
      c: (callee) => callee,
      a: closable,
      u: () => new (require("lib:using") as typeof Using).Resources(),
      meta: Object.create(null),
    };
    this.#compiled = compiled;
    this.#steps = bodyOf(name, compiled)(runtime, this.#imports);
    this.evaluation = new Evaluation(this.#steps, compiled.awaits ?? false);
    this.ready = this.#steps.next();
  }

  get namespace(): Namespace {
    if (this.#namespace) return this.#namespace;
    const namespace: Namespace = Object.create(null, { [Symbol.toStringTag]: { value: "Module" } });
    defineLinks(namespace, this.#compiled.exports);
    this.#namespace = Object.preventExtensions(namespace);
    return namespace;
  }

  link(): void {
    const { requests, imports, cyclic } = this.#compiled;
    this.linked = true;
    for (let i = 0; i < requests.length; i++) {
      this.evaluation.requests[i] = moduleNamed(requests[i]).evaluation;
    }
    defineLinks(this.#imports, imports);
    if (cyclic) this.ready = this.#steps.next();
  }
}

function compiledOf(name: string): Compiled | undefined {
  return program && Object.hasOwn(program.modules, name) ? program.modules[name] : undefined;
}

function moduleNamed(name: string): Module {
  modules[name] ??= new Module(name, compiledOf(name) as Compiled);
  return modules[name];
}

/** What the engine refuses although the compiler took it. The source cannot be read again. */
const refusals: Record<string, unknown> = Object.create(null);

/** Throws unless the module and all that it imports can be loaded. Runs none of them. */
function link(name: string): Module[] {
  const names = [name];
  const seen: Record<string, true> = Object.create(null);
  seen[name] = true;
  for (let i = 0; i < names.length; i++) {
    const { failure, requests } = compiledOf(names[i]) as Compiled;
    if (failure) throw errorOf(names[i], failure);
    for (let j = 0; j < requests.length; j++) {
      if (!seen[requests[j]]) names.push(requests[j]);
      seen[requests[j]] = true;
    }
  }
  const graph: Module[] = [];
  for (let i = 0; i < names.length; i++) {
    if (names[i] in refusals) throw refusals[names[i]];
    try {
      graph[i] = moduleNamed(names[i]);
    } catch (error) {
      refusals[names[i]] = error;
      throw error;
    }
  }
  for (let i = 0; i < graph.length; i++) if (!graph[i].linked) graph[i].link();
  return graph;
}

async function load(name: string): Promise<Namespace> {
  const graph = link(name);
  for (let i = 0; i < graph.length; i++) await graph[i].ready;
  await graph[0].evaluation.run();
  return graph[0].namespace;
}

/** They change nothing: a file's name decides what kind of module it is. */
function checkOptions(options: unknown = {}): void {
  if (Object(options) !== options) throw new TypeError("import()'s options must be an object.");
  const { with: attributes = {} } = options as { with?: object };
  if (
    Object(attributes) !== attributes ||
    Object.values(attributes).some((value) => typeof value !== "string")
  ) {
    throw new TypeError(`import()'s "with" must be an object of strings.`);
  }
}

async function importFrom(importer: string, what: unknown, options: unknown): Promise<Namespace> {
  const specifier = `${what}`;
  checkOptions(options);
  const name = resolve(importer, specifier);
  if (!compiledOf(name)) throw new Error(noSuchModule(importer, specifier));
  return await load(name);
}

function storedProgram(): Program | undefined {
  try {
    const stored = JSON.parse(readFile(STORED, true) ?? "null") as Program | null;
    return stored?.version === version ? stored : undefined;
  } catch {
    return undefined;
  }
}

export function compileProgram(names: string[], read: (name: string) => string): Program {
  const { compile } = require("lib:compiler") as typeof Compiler;
  return { version, modules: names.includes(ENTRY) ? compile(names, read, builtins) : {} };
}

/** Compiles, unless cosd has sent the result. It hears of that before any of the code has run. */
export function prepare(): void {
  if (program) return;
  const stored = storedProgram();
  program =
    stored ??
    compileProgram(
      fileNames().filter((name) => !name.startsWith("/")),
      (name) => readFile(name, false) ?? "",
    );
  sendCompiled(!stored && compiledOf(ENTRY) ? JSON.stringify(program) : "");
}

/** After a rehearsal. "cloudflare:workers" stays, since it is the same for every gadget. */
export function forgetServer(): void {
  program = undefined;
  modules[ENTRY] = undefined;
}

/** Loads server.js. Undefined if there is none. */
export function importServer(): Promise<Namespace> | undefined {
  prepare();
  return compiledOf(ENTRY) && load(ENTRY);
}

/** By how many columns the engine's places on the first line of a file are too far right. */
export function marginOf(name: string): number {
  return compiledOf(name)?.edits[0]?.[2].length ?? 0;
}
