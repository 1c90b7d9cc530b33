// The page shares the guard's realm, and can replace any member of any prototype once it runs. So
// code that decides anything after that uses only these copies, and syntax that looks nothing up:
// no methods of strings or arrays, no spread, no `for...of`, no `instanceof`.

// biome-ignore lint/suspicious/noExplicitAny: these stand for members of every interface
type Loose = any;
export type Original = (self: unknown, ...args: unknown[]) => Loose;
type Part = "value" | "get" | "set";

const { bind, call } = Function.prototype;
const detach = bind.bind(call) as (member: unknown) => Original;

/** The member as a function that takes `this` first. */
export function copy(owner: object, name: string, part: Part = "value"): Original {
  return detach(Object.getOwnPropertyDescriptor(owner, name)?.[part]);
}

/** Replaces a method, getter or setter, if this browser has it. */
export function wrap(
  owner: object,
  name: string,
  make: (original: Original) => (this: Loose, ...args: Loose[]) => unknown,
  part: Part = "value",
): void {
  if (!Object.hasOwn(owner, name)) return;
  Object.defineProperty(owner, name, { [part]: make(copy(owner, name, part)) });
}

/** As the HTML standard tells them apart. */
export const ENGINE = { "": "Gecko", "Apple Computer, Inc.": "WebKit" }[navigator.vendor];

export const slice = copy(String.prototype, "slice");
export const lowerCase = copy(String.prototype, "toLowerCase");
export const startsWith = copy(String.prototype, "startsWith");
export const nodeType = copy(Node.prototype, "nodeType", "get");
export const localName = copy(Element.prototype, "localName", "get");
export const namespace = copy(Element.prototype, "namespaceURI", "get");

const exec = copy(RegExp.prototype, "exec");

/** A `g` pattern is looked for from `start`. */
export function find(pattern: RegExp, text: string, start = 0): RegExpExecArray | null {
  pattern.lastIndex = start;
  return exec(pattern, text);
}

export function replaceAll(text: string, pattern: RegExp, by: (found: string) => string): string {
  let result = "";
  let done = 0;
  for (let found = find(pattern, text); found; found = find(pattern, text, done)) {
    result += slice(text, done, found.index) + by(found[0]);
    done = found.index + found[0].length;
  }
  return result + slice(text, done);
}
