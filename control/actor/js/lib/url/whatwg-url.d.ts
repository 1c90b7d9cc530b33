/** The parts of whatwg-url that are used. The package has no types of its own. */
declare module "whatwg-url" {
  export class URLSearchParams implements Iterable<[string, string]> {
    constructor(init?: unknown);
    [Symbol.iterator](): Iterator<[string, string]>;
    toString(): string;
  }

  export class URL {
    constructor(url: unknown, base?: unknown);
    static parse(url: unknown, base?: unknown): URL | null;
    href: string;
  }
}
