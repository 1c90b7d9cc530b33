// Date.parse() with V8's answers, where local time is UTC. It uses no regular expression, which
// would change the caller's RegExp.$1.

const { UTC } = Date;
const TIME_MAX = 8.64e15;
const FOUR_CENTURIES = 146_097 * 86_400_000;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** Hours ahead of UTC. V8 lacks the European names. */
const ZONES = new Map(
  Object.entries({
    ...{ z: 0, ut: 0, utc: 0, gmt: 0 },
    ...{ edt: -4, est: -5, cdt: -5, cst: -6, mdt: -6, mst: -7, pdt: -7, pst: -8 },
    ...{ wet: 0, west: 1, cet: 1, cest: 2, eet: 2, eest: 3 },
  }),
);

const isDigit = (char: string): boolean => char >= "0" && char <= "9";
const isSpace = (char: string): boolean => char !== "" && char.trim() === "";
const isLetter = (char: string): boolean =>
  char >= "A" && (!isSpace(char) || char === "\u2028" || char === "\u2029");
const within = (n: number, least: number, most: number): boolean => n >= least && n <= most;

/** Only nine significant digits count. */
function numberOf(digits: string): number {
  let n = 0;
  for (let i = 0; i < digits.length && n < 1e8; i++) n = n * 10 + digits.charCodeAt(i) - 48;
  return n;
}

const millisecondsOf = (digits: string): number =>
  digits ? Math.floor((numberOf(digits) * 1000) / 10 ** Math.min(digits.length, 9)) : Number.NaN;

class Cursor {
  at = 0;
  constructor(readonly text: string) {}

  /** Empty at the end. */
  get next(): string {
    return this.text.charAt(this.at);
  }

  take(char: string): boolean {
    if (this.next !== char) return false;
    this.at++;
    return true;
  }

  run(belongs: (char: string) => boolean): string {
    const start = this.at;
    while (belongs(this.next)) this.at++;
    return this.text.slice(start, this.at);
  }

  /** 1, -1, or 0 for none. */
  sign(): number {
    return this.take("+") ? 1 : this.take("-") ? -1 : 0;
  }

  /** Takes a number only if it has that many digits and is in range; else gives NaN. */
  fixed(length: number, least = 0, most = 999_999): number {
    const digits = this.run(isDigit);
    const n = numberOf(digits);
    if (digits.length === length && within(n, least, most)) return n;
    this.at -= digits.length;
    return Number.NaN;
  }
}

/** A NaN in any part gives NaN. `offset` is in seconds. */
function compose([year = 0, month = 1, day = 1]: number[], time: number[], offset: number): number {
  const [hour = 0, minute = 0, second = 0, ms = 0] = time;
  const clock = ((hour * 60 + minute) * 60 + second) * 1000 + ms;
  if (!within(month, 1, 12) || !within(day, 1, 31)) return Number.NaN;
  if (minute > 59 || second > 59 || ms > 999 || clock > 86_400_000) return Number.NaN;
  // UTC() would move the years 0 to 99, and refuse a time that the offset brings into range.
  const cycles = Math.floor(year / 400) - 5;
  const midnight = UTC(year - cycles * 400, month - 1, day) + cycles * FOUR_CENTURIES;
  const result = midnight + clock - offset * 1000;
  return within(result, -TIME_MAX, TIME_MAX) ? result : Number.NaN;
}

/** What follows the T: HH:mm[:ss[.fraction]][Z, ±HH:mm or ±HHmm], and nothing more. */
function parseIsoTime(input: Cursor, date: number[]): number {
  const minutes = (): number => (input.take(":") ? input.fixed(2, 0, 59) : Number.NaN);
  const time = [input.fixed(2), minutes()];
  if (input.next === ":") time.push(minutes());
  if (time.length === 3 && input.take(".")) {
    const fraction = input.run(isDigit);
    time.push(time[0] === 24 && numberOf(fraction) ? Number.NaN : millisecondsOf(fraction));
  }
  const sign = input.take("Z") || input.take("z") ? 0 : input.sign();
  let hhmm = sign && input.fixed(4);
  if (Number.isNaN(hhmm)) hhmm = input.fixed(2) * 100 + minutes();
  if (input.next || hhmm > 2359 || hhmm % 100 > 59) return Number.NaN;
  return compose(date, time, sign * (Math.floor(hhmm / 100) * 60 + (hhmm % 100)) * 60);
}

/** Year, month and day, from up to three numbers and perhaps a month's name. */
function arrange([a = 0, b = 1, c = 1]: number[], named: number): number[] {
  const yearFirst = !within(a, 1, 31);
  const [year, month, day] = yearFirst
    ? [a, named || b, named ? b : c]
    : [named ? b : c, named || a, named ? a : b];
  return [year + (within(year, 0, 49) ? 2000 : within(year, 50, 99) ? 1900 : 0), month, day];
}

/** Numbers, names and offsets in nearly any order. `date` has the numbers that were read so far. */
function parseLegacy(input: Cursor, date: number[]): number {
  const time: number[] = [];
  let month = 0;
  let meridiem = "";
  /** Until the first number, unknown words and stray signs are passed over. */
  let begun = date.length > 0;
  /** Its minutes are undefined between the colon of an offset and the number after it. */
  let zone: { sign: number; hours: number; minutes?: number } | undefined;

  function takeNumber(): boolean {
    const n = numberOf(input.run(isDigit));
    const continuesTime = within(time.length, 1, 3) && n <= (time.length === 3 ? 999 : 59);
    begun = true;
    if (input.take(":")) {
      if (input.take(":")) return time.push(n, 0) === 2;
      input.take(".");
      return time.push(n) <= 4;
    }
    if (input.take(".") && continuesTime) {
      if (!isDigit(input.next)) return false;
      time.push(n, millisecondsOf(input.run(isDigit)));
    } else if (zone && zone.minutes === undefined && n <= 59) {
      zone.minutes = n;
      return true;
    } else if (continuesTime) {
      time.push(n);
      const { at, next } = input;
      const word = input.run(isLetter);
      input.at = at;
      if (word ? word.toLowerCase() !== "z" : !isSpace(next) && !"+-".includes(next)) return false;
    } else {
      input.take("-");
      return date.push(n) <= 3;
    }
    while (time.length < 4) time.push(0);
    return true;
  }

  function takeWord(): boolean {
    const word = input.run(isLetter).toLowerCase();
    const named = MONTHS.indexOf(word.slice(0, 3)) + 1;
    const hours = ZONES.get(word);
    if (named) {
      month = named;
      input.take("-");
    } else if (time.length && (word === "am" || word === "pm")) meridiem = word;
    else if (begun && hours !== undefined) {
      zone = { sign: Math.sign(hours), hours: Math.abs(hours), minutes: 0 };
    } else return !begun && !isDigit(input.next);
    return true;
  }

  function takeOffset(): boolean {
    const sign = input.sign();
    if (!time.length && !(zone?.hours === 0 && zone.minutes === 0)) return !begun;
    const digits = input.run(isDigit);
    const n = numberOf(digits);
    if (input.next === ":") zone = { sign, hours: n };
    else if (digits.length <= 2) zone = { sign, hours: n, minutes: 0 };
    else zone = { sign, hours: Math.floor(n / 100), minutes: n % 100 };
    return input.next === ":" || within(digits.length, 1, 4);
  }

  /** One character, or a comment in parentheses. */
  function skip(): boolean {
    if (input.take(")")) return !begun;
    let depth = 0;
    do {
      depth += input.next === "(" ? 1 : input.next === ")" ? -1 : 0;
      input.at++;
    } while (depth && input.next);
    return true;
  }

  for (let char = input.next; char; char = input.next) {
    const isSign = char === "+" || char === "-";
    const take = isDigit(char)
      ? takeNumber
      : isLetter(char)
        ? takeWord
        : isSign
          ? takeOffset
          : skip;
    if (!take()) return Number.NaN;
  }
  const [hour = 0] = time;
  if (meridiem) time[0] = hour > 12 ? Number.NaN : (hour % 12) + (meridiem === "pm" ? 12 : 0);
  const { sign = 1, hours = 0, minutes = 0 } = zone ?? {};
  // V8 adds the offset up in 32 bits, and in workerd keeps 30 of them.
  const offset = (hours * 3600 + minutes * 60) >>> 0;
  if (!date.length || offset >= 2 ** 30) return Number.NaN;
  return compose(arrange(date, month), time, sign * offset);
}

/** Reads as much as is ISO 8601, and hands the rest to the legacy rules. */
export function parseDate(text: string): number {
  const end = text.indexOf("\0");
  const input = new Cursor(end < 0 ? text : text.slice(0, end));
  const sign = input.sign();
  const year = sign ? sign * input.fixed(6) : input.fixed(4);
  if (Number.isNaN(year) || Object.is(year, -0)) return parseLegacy(input, []);
  const date = [year];
  while (date.length < 3 && input.take("-")) {
    const n = input.fixed(2, 1, date.length === 1 ? 12 : 31);
    if (!n) return parseLegacy(input, date);
    date.push(n);
  }
  if (input.take("T") || input.take("t")) return parseIsoTime(input, date);
  return input.next ? parseLegacy(input, date) : compose(date, [], 0);
}
