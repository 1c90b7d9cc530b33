/** Choosing a locale, and its keywords, from what a gadget asked for. */
import { isAvailable } from "native:locales";
import { Locale, readTag } from "./locale.ts";
import { cached, Options } from "./options.ts";
import { baseName, canonicalKeyword, keywordText, parseTag } from "./tags.ts";
import { defaultDigits, isNumberingSystem } from "./values.ts";

const DEFAULT_LOCALE = "en-US";

export function getCanonicalLocales(locales?: unknown): string[] {
  if (locales === undefined) return [];
  if (locales === null) throw new TypeError("The locales cannot be null.");
  if (typeof locales === "string" || locales instanceof Locale) return [readTag(locales)];
  const tags = new Set<string>();
  Array.prototype.forEach.call(locales, (locale) => tags.add(readTag(locale)));
  return [...tags];
}

/** The longest start of the tag that has data, or "". */
const availablePart = cached((tag: string): string => {
  const subtags = baseName(parseTag(tag)).split("-");
  while (subtags.length && !isAvailable(subtags.join("-"))) subtags.pop();
  return subtags.join("-");
});

function readMatcher(options: Options): void {
  options.choice("localeMatcher", ["lookup", "best fit"]);
}

export function supportedLocalesOf(locales: unknown, options?: unknown): string[] {
  const tags = getCanonicalLocales(locales);
  readMatcher(new Options(options, true));
  return tags.filter((tag) => availablePart(tag));
}

const NO_KEYWORDS = new Map<string, string>();

export class Negotiation {
  /** The chosen locale, with no extensions. */
  readonly base: string;
  readonly #asked: Map<string, string>;
  readonly #honoured = new Map<string, string>();
  readonly #used = new Map<string, string>();

  constructor(locales: unknown, options: Options) {
    const tag = getCanonicalLocales(locales).find((each) => availablePart(each));
    readMatcher(options);
    this.base = tag ? availablePart(tag) : DEFAULT_LOCALE;
    this.#asked = tag?.includes("-u-") ? parseTag(tag).keywords : NO_KEYWORDS;
  }

  /** The option's value, or else the tag's, or `undefined`: the first that is `supported`. */
  keyword(
    key: string,
    option: string | undefined,
    supported: (value: string) => boolean,
  ): string | undefined {
    const asked = this.#asked.get(key) === "" ? "true" : this.#asked.get(key);
    const preferred = option && (canonicalKeyword(key, option) || "true");
    const value = [preferred, asked].find((each) => each !== undefined && supported(each));
    if (value === undefined) return value;
    this.#used.set(key, value);
    if (value === asked) this.#honoured.set(key, value);
    return value;
  }

  numberingSystem(options: Options): string {
    const chosen = this.keyword("nu", options.keyword("numberingSystem"), isNumberingSystem);
    return chosen ?? defaultDigits(this.base);
  }

  /** For `resolvedOptions()`: with the keywords of the request that took effect. */
  get locale(): string {
    return this.base + keywordText(this.#honoured);
  }

  /** For ICU: with every keyword in effect, and `changes`. */
  tag(changes: Record<string, string | undefined> = {}): string {
    if (this.#used.size + Object.keys(changes).length === 0) return this.base;
    return this.base + keywordText(new Map([...this.#used, ...Object.entries(changes)]));
  }
}
