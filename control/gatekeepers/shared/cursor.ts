// Lists that are read a page at a time, and the means to lay simulated entries over them.
import { RpcTarget } from "cloudflare:workers";

/** Gives the next entries, perhaps none; or null at the end. After a throw it can be asked again. */
export type Source<T> = () => Promise<T[] | null>;

/** What a gadget is given. Nothing is read before its first next(). */
export class Cursor<T> extends RpcTarget {
  readonly #observe: (read: () => Promise<T[] | null>) => Promise<T[] | null>;
  readonly #open: () => Promise<Source<T>>;
  readonly #size: number;
  readonly #buffer: T[] = [];
  #source?: Source<T>;
  #ended = false;
  #previous: Promise<unknown> = Promise.resolve();

  /** `observe` authorizes each page. */
  constructor(
    observe: (read: () => Promise<T[] | null>) => Promise<T[] | null>,
    size: number,
    open: () => Promise<Source<T>>,
  ) {
    super();
    this.#observe = observe;
    this.#size = size;
    this.#open = open;
  }

  next(): Promise<T[] | null> {
    const earlier = this.#previous;
    const page = this.#observe(() => earlier.then(() => this.#take()));
    this.#previous = page.catch(() => earlier);
    return page;
  }

  async #take(): Promise<T[] | null> {
    this.#source ??= await this.#open();
    while (!this.#ended && this.#buffer.length < this.#size) {
      const more = await this.#source();
      if (more) this.#buffer.push(...more);
      else this.#ended = true;
    }
    return this.#buffer.length ? this.#buffer.splice(0, this.#size) : null;
  }
}

/** Turns each page into another. If `convert` throws, it is given that page again next time. */
export function mapPages<From, To>(
  source: Source<From>,
  convert: (page: From[]) => To[] | Promise<To[]>,
): Source<To> {
  let page: From[] | null = null;
  return async () => {
    page ??= await source();
    const converted = page && (await convert(page));
    page = null;
    return converted;
  };
}

/** `rest` is called once `source` has ended. */
export function followedBy<T>(source: Source<T>, rest: () => T[]): Source<T> {
  let ended = false;
  return async () => {
    if (ended) return null;
    const page = await source();
    ended = !page;
    return page ?? rest();
  };
}

export const sourceOf = <T>(entries: T[]): Source<T> =>
  followedBy(
    async () => null,
    () => entries,
  );

/** Puts `extras` in their places in a sorted source. Among equals, they come first. */
export function merged<T>(source: Source<T>, extras: T[], order: (a: T, b: T) => number) {
  const waiting = extras.toSorted(order);
  const withExtras = (entry: T): T[] => {
    const later = waiting.findIndex((extra) => order(extra, entry) > 0);
    return [...waiting.splice(0, later < 0 ? waiting.length : later), entry];
  };
  return followedBy(
    mapPages(source, (page) => page.flatMap(withExtras)),
    () => waiting,
  );
}

export async function collect<T>(source: Source<T>): Promise<T[]> {
  const all: T[] = [];
  for (let page = await source(); page; page = await source()) all.push(...page);
  return all;
}

export async function find<T>(source: Source<T>, wanted: (entry: T) => boolean) {
  for (let page = await source(); page; page = await source()) {
    const found = page.find(wanted);
    if (found) return found;
  }
  return undefined;
}
