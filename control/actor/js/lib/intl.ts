/** ECMA-402 on ICU. Script checks the options and builds ICU's skeletons; C only passes them on. */
import { Collator } from "./intl/collator.ts";
import { DateTimeFormat } from "./intl/date-time-format.ts";
import { DisplayNames } from "./intl/display-names.ts";
import { DurationFormat } from "./intl/duration-format.ts";
import { Locale } from "./intl/locale.ts";
import { getCanonicalLocales, supportedLocalesOf } from "./intl/negotiate.ts";
import { NumberFormat, PluralRules } from "./intl/number-format.ts";
import { ListFormat, RelativeTimeFormat } from "./intl/phrases.ts";
import { Segmenter } from "./intl/segmenter.ts";
import { supportedValuesOf } from "./intl/values.ts";
import { defineMembers, nameClasses } from "./web/idl.ts";

export { methods } from "./intl/methods.ts";

/** The three oldest classes can be called without `new`. */
function callable<Class extends { prototype: object; new (): object }>(type: Class): Class {
  const proxy = new Proxy(type, { apply: (_type, _self, args) => Reflect.construct(type, args) });
  defineMembers(type.prototype, { constructor: proxy });
  return proxy;
}

const services = {
  Collator: callable(Collator),
  DateTimeFormat: callable(DateTimeFormat),
  NumberFormat: callable(NumberFormat),
  DisplayNames,
  DurationFormat,
  ListFormat,
  PluralRules,
  RelativeTimeFormat,
  Segmenter,
};
for (const service of Object.values(services)) defineMembers(service, { supportedLocalesOf });
nameClasses({ ...services, Locale }, "Intl.");

const namespace = {};

export { namespace as Intl };

defineMembers(namespace, {
  ...services,
  Locale,
  getCanonicalLocales,
  supportedValuesOf,
  [Symbol.toStringTag]: "Intl",
});
