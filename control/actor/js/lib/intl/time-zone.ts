/**
 * Time zones. A distribution's ICU keeps the rules that it was released with, while the system's
 * tzdata is updated. Where the newer rules give another offset, a fixed zone takes ICU's place.
 */
import { decodeLatin1 } from "native:bytes";
import * as icu from "native:dates";
import { cached, outOfRange } from "./options.ts";
import { type Offsets, readTzif } from "./tzif.ts";

const openCalendar = cached(icu.openCalendar);

const systemIsNewer = cached(() => {
  const version = icu.systemZone("+VERSION")?.file;
  return version !== undefined && decodeLatin1(version).trim() > icu.zoneDataVersion();
});

function fixedZone(offset: number): string {
  const clock = new Date(Math.abs(offset)).toISOString().slice(11, 19);
  return `GMT${offset < 0 ? "-" : "+"}${clock}`;
}

export class TimeZone {
  readonly name: string;
  readonly #icuName: string | undefined;
  readonly #newerOffsets: Offsets | undefined;

  constructor(name: string, icuName: string | undefined, newerOffsets?: Offsets) {
    this.name = name;
    this.#icuName = icuName;
    this.#newerOffsets = newerOffsets;
  }

  /** A calendar that is right for `time`, though perhaps for no other. */
  calendarAt(tag: string, time: number): icu.Calendar {
    const usual = openCalendar(tag, this.#icuName ?? "UTC");
    // Before 1970 the two databases differ by design: systems add histories that ICU leaves out.
    const seconds = time >= 0 || !this.#icuName ? this.#newerOffsets?.(time / 1000) : undefined;
    if (seconds === undefined) return usual;
    const agreed = this.#icuName && seconds * 1000 === icu.offsetAt(usual, time);
    return agreed ? usual : openCalendar(tag, fixedZone(seconds * 1000));
  }
}

function unknownZone(name: string): never {
  outOfRange("timeZone", name, "a name such as Europe/Paris, or an offset such as +02:00");
}

export const findTimeZone = cached((given: string): TimeZone => {
  if (given === "UTC") return new TimeZone(given, given);
  const [, sign, hours, minutes = "00"] =
    /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(given) ?? [];
  if (sign) {
    const name = `${hours + minutes === "0000" ? "+" : sign}${hours}:${minutes}`;
    return new TimeZone(name, `GMT${name}`);
  }
  if (!/^(?!factory$)[a-z][\w/+-]*$/i.test(given)) unknownZone(given);
  const system = icu.systemZone(given);
  // ICU also knows Java's abbreviations, such as "PST".
  const known = icu.canonicalZone(system?.name ?? given.toUpperCase());
  if (known === "Etc/UTC" || known === "Etc/GMT") return findTimeZone("UTC");
  const rules = system ?? (known === undefined ? known : icu.systemZone(known));
  if (!rules) unknownZone(given);
  const newer = !known || systemIsNewer() ? readTzif(rules.file) : undefined;
  return new TimeZone(known ?? rules.name, known, newer);
});
