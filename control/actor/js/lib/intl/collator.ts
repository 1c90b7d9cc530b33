/** Intl.Collator. */
import * as icu from "native:unicode";
import { Negotiation } from "./negotiate.ts";
import { cached, Options } from "./options.ts";
import { CASE_FIRSTS, collationsOf } from "./values.ts";

/** Each sensitivity's keywords. */
const SENSITIVITIES: Record<string, Record<string, string>> = {
  variant: { ks: "level3" },
  base: { ks: "level1" },
  accent: { ks: "level2" },
  case: { ks: "level1", kc: "true" },
};

const openCollator = cached(icu.openCollator);

export class Collator {
  readonly #resolved: object;
  readonly #compare: (a: unknown, b: unknown) => number;

  constructor(locales?: unknown, given?: unknown) {
    const options = new Options(given, true);
    const usage = options.oneOf("usage", ["sort", "search"]);
    const choice = new Negotiation(locales, options);
    const collation = choice.keyword(
      "co",
      options.keyword("collation"),
      (name) => usage === "sort" && collationsOf(choice.base).includes(name),
    );
    const numeric = choice.keyword("kn", options.flag("numeric")?.toString(), (value) =>
      ["true", "false"].includes(value),
    );
    const caseFirst = choice.keyword("kf", options.choice("caseFirst", CASE_FIRSTS), (value) =>
      CASE_FIRSTS.includes(value),
    );
    const sensitivity = options.oneOf("sensitivity", Object.keys(SENSITIVITIES));
    const ignore = options.flag("ignorePunctuation");

    const collator = openCollator(
      choice.tag({
        ...SENSITIVITIES[sensitivity],
        co: usage === "search" ? usage : collation,
        ka: ignore === undefined ? ignore : ignore ? "shifted" : "noignore",
        kk: "true", // canonically equivalent strings are equal
      }),
    );
    const { upperFirst, ignorePunctuation } = icu.collatorSettings(collator);
    this.#compare = icu.compare.bind(undefined, collator);
    this.#resolved = {
      locale: choice.locale,
      usage,
      sensitivity,
      ignorePunctuation,
      collation: collation ?? "default",
      numeric: numeric === "true",
      caseFirst: caseFirst ?? (upperFirst ? "upper" : "false"),
    };
  }

  get compare(): (a: unknown, b: unknown) => number {
    return this.#compare;
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }
}
