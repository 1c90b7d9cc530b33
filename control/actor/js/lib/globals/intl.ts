/** The engine's Intl, with formatters that are shared, and corrected where V8's are better. */
import { corrections, extend, type Formatter, type Maker } from "../intl/corrections.ts";
import { reusing } from "../intl/reuse.ts";
import { defineMembers } from "../web/idl.ts";

/** Replaces a class by one whose instances only stand for a shared one. Gives the maker of those. */
function share(name: string, isCallable = false): Maker {
  const Engine = Reflect.get(Intl, name);
  const members = Object.getOwnPropertyDescriptors(Engine.prototype);
  const original = Object.create(null, members);
  const plain: Maker = (...args) => Object.setPrototypeOf(new Engine(...args), original);
  const make = reusing(corrections[name]?.(plain) ?? plain);
  const shared = new WeakMap<object, Formatter>();
  for (const key of Object.keys(members)) {
    const { get, value } = members[key];
    function forward(this: Formatter, ...args: unknown[]): unknown {
      const formatter = shared.get(this);
      if (!formatter) return (get ?? value).apply(this, args);
      return get ? formatter[key] : formatter[key](...args);
    }
    Object.defineProperty(forward, "name", { value: key });
    Object.defineProperty(Engine.prototype, key, get ? { get: forward } : { value: forward });
  }
  const Shared: typeof Engine = new Proxy(Engine, {
    apply: (_, self, args) => (isCallable ? new Shared(...args) : Engine.apply(self, args)),
    construct(_, [locales, options], { prototype }) {
      const instance = Object.create(prototype);
      shared.set(instance, make(locales, options));
      return instance;
    },
  });
  defineMembers(Engine.prototype, { constructor: Shared });
  defineMembers(Intl, { [name]: Shared });
  return make;
}

const collator = share("Collator", true);
const [dateFormat, numberFormat] = [share("DateTimeFormat", true), share("NumberFormat", true)];
const OTHERS = "DisplayNames DurationFormat ListFormat PluralRules RelativeTimeFormat Segmenter";
for (const name of OTHERS.split(" ")) share(name);

for (const { prototype } of [Number, BigInt]) {
  const unbox: () => unknown = prototype.valueOf;
  defineMembers(prototype, {
    toLocaleString(locales = undefined, options = undefined): string {
      return numberFormat(locales, options).format(unbox.call(this));
    },
  });
}

const compareByDefault = String.prototype.localeCompare;
defineMembers(String.prototype, {
  localeCompare(this: string, other: string, locales = undefined, options = undefined): number {
    if ((locales === undefined && options === undefined) || this === undefined || this === null)
      return compareByDefault.call(this, other);
    return collator(locales, options).compare(this, other);
  },
});

const { getTime } = Date.prototype;
const DATE = ["year", "month", "day"];
const TIME = ["hour", "minute", "second"];

/** Shows the fields `usual`, unless the options ask for one of them or of `others`. */
function dateMethod(usual: string[], others: string, refused?: string) {
  const defaults = Object.fromEntries(usual.map((field) => [field, "numeric"]));
  const make = reusing((locales, options = {}) => {
    const has = (name: string) => options[name] !== undefined;
    if (refused && has(refused)) throw new TypeError(`For ${refused}, use toLocaleString().`);
    const isChosen = [...usual, ...others.split(" ")].some(has);
    return dateFormat(locales, isChosen ? options : extend(options, defaults));
  });
  return function (this: Date, locales = undefined, options = undefined): string {
    const time = getTime.call(this);
    return Number.isNaN(time) ? "Invalid Date" : make(locales, options).format(time);
  };
}

const [MORE_DATE, MORE_TIME] = ["weekday dateStyle", "dayPeriod fractionalSecondDigits timeStyle"];
defineMembers(Date.prototype, {
  toLocaleString: dateMethod([...DATE, ...TIME], `${MORE_DATE} ${MORE_TIME}`),
  toLocaleDateString: dateMethod(DATE, MORE_DATE, "timeStyle"),
  toLocaleTimeString: dateMethod(TIME, MORE_TIME, "dateStyle"),
});

// The first use lists ICU's locales, which would cost each actor 7 ms and 1 MiB after the fork.
[0, new Date(0)].toLocaleString("en-US", { timeZone: "UTC" });
"a".localeCompare("b");
