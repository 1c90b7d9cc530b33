// Works out which variable of which module each import and export stands for.

import type { Import, Outline } from "./module.ts";
import { type Link, resolve } from "./program.ts";

export type Binding = [module: string, variable: string | null];

/** "unknown" if it leads to a module that is missing or has a mistake, which is reported itself. */
type Resolution = Binding | "missing" | "ambiguous" | "unknown";

export class Graph extends Map<string, Outline> {
  /** ResolveExport() of ECMAScript. */
  #export(module: string, name: string, seen: Set<string>): Resolution {
    const outline = this.get(module);
    if (!outline) return "unknown";
    if (seen.size === seen.add(`${module}\0${name}`).size) return "missing";
    const own = outline.exports.get(name);
    if (own !== undefined) {
      const from = typeof own === "string" ? outline.imports.get(own) : own;
      return from ? this.follow(module, from, seen) : [module, own as string];
    }
    let found: Resolution = "missing";
    for (const star of name === "default" ? [] : outline.stars) {
      const other = this.#export(resolve(module, star), name, seen);
      if (other === "missing") continue;
      if (typeof other === "string") return other;
      if (found !== "missing" && (found[0] !== other[0] || found[1] !== other[1])) {
        return "ambiguous";
      }
      found = other;
    }
    return found;
  }

  follow(importer: string, { specifier, name }: Import, seen = new Set<string>()): Resolution {
    const module = resolve(importer, specifier);
    return name === null ? [module, null] : this.#export(module, name, seen);
  }

  /** The modules that `module` leads to, by one or more of the specifiers that `edges` gives. */
  #reach(module: string, edges: (outline: Outline) => Iterable<string>): Set<string> {
    const reached = new Set<string>();
    const queue = [module];
    for (const each of queue) {
      const outline = this.get(each);
      for (const specifier of outline ? edges(outline) : []) {
        const name = resolve(each, specifier);
        if (reached.size < reached.add(name).size) queue.push(name);
      }
    }
    return reached;
  }

  isImported(name: string): boolean {
    return [...this].some(([importer, { requests }]) =>
      [...requests.keys()].some((specifier) => resolve(importer, specifier) === name),
    );
  }

  isCyclic(module: string): boolean {
    return this.#reach(module, ({ requests }) => requests.keys()).has(module);
  }

  /** The members of its namespace, in order. */
  exportsOf(module: string): Link[] {
    const sources = [module, ...this.#reach(module, ({ stars }) => stars)];
    const names = new Set(sources.flatMap((each) => [...(this.get(each)?.exports.keys() ?? [])]));
    return [...names].sort().flatMap((name): Link[] => {
      const binding = this.#export(module, name, new Set());
      return typeof binding === "string" ? [] : [[name, ...binding]];
    });
  }

  /**
   * Whether an importer can copy the value. In a cycle its functions may be called before it runs,
   * so it makes its copies before any module has run.
   */
  isSettled([module, variable]: Binding, cyclic: boolean): boolean {
    const outline = this.get(module);
    if (variable === null || !outline) return true;
    return !outline.mayChange(variable) && (!cyclic || outline.hoisted.has(variable));
  }
}
