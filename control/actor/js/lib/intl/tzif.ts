/** A zone's offsets from UTC, read from its TZif file (RFC 8536). Times are in seconds. */
import { decodeLatin1 } from "native:bytes";

const HEADER_SIZE = 44;
const TYPE_SIZE = 6;
const DAY = 86400;

const NAME = "(?:<[^>]*>|[A-Za-z]+)";
const CLOCK = "([+-]?[\\d:]+)";
const CHANGE = `,M(\\d+\\.\\d\\.\\d)(?:/${CLOCK})?`;
const FOOTER = new RegExp(`^${NAME}${CLOCK}(?:${NAME}${CLOCK}?${CHANGE}${CHANGE})?$`);

export type Offsets = (time: number) => number | undefined;

function clockSeconds(text: string): number {
  const [hours, minutes = 0, seconds = 0] = text.split(":").map(Number);
  return (text.startsWith("-") ? -1 : 1) * (Math.abs(hours) * 3600 + minutes * 60 + seconds);
}

/** The local time of a change on "month.week.weekday". Week 5 is the month's last. */
function changeTime(year: number, date: string, clock = "2"): number {
  const [month, week, weekday] = date.split(".").map(Number);
  const first = new Date(Date.UTC(year, month - 1, 1));
  const length = new Date(Date.UTC(year, month, 0)).getUTCDate();
  const day = ((weekday - first.getUTCDay() + 7) % 7) + (week - 1) * 7;
  return first.getTime() / 1000 + (day < length ? day : day - 7) * DAY + clockSeconds(clock);
}

/** The POSIX TZ rule that holds after the last listed change. Its offsets count westwards. */
function footerOffsets(footer: string): Offsets {
  const [, west, summerWest, startDate, startClock, endDate, endClock] = FOOTER.exec(footer) ?? [];
  if (west === undefined) return () => undefined;
  const standard = -clockSeconds(west);
  if (startDate === undefined) return () => standard;
  const summer = summerWest === undefined ? standard + 3600 : -clockSeconds(summerWest);
  return (time) => {
    const year = new Date(time * 1000).getUTCFullYear();
    const start = changeTime(year, startDate, startClock) - standard;
    const end = changeTime(year, endDate, endClock) - summer;
    const inSummer = start < end ? time >= start && time < end : time >= start || time < end;
    return inSummer ? summer : standard;
  };
}

export function readTzif(file: Uint8Array): Offsets {
  const view = new DataView(file.buffer, file.byteOffset, file.byteLength);
  const block = (at: number, timeSize: number): { changes: number; end: number } => {
    const count = (index: number): number => view.getUint32(at + 20 + 4 * index);
    const [universal, standard, leaps, changes, types, letters] = [0, 1, 2, 3, 4, 5].map(count);
    const size = changes * (timeSize + 1) + types * TYPE_SIZE + leaps * (timeSize + 4);
    return { changes, end: at + HEADER_SIZE + size + letters + standard + universal };
  };
  const second = block(0, 4).end; // the first block has 32-bit times
  const { changes, end } = block(second, 8);
  const times = second + HEADER_SIZE;
  const indexes = times + changes * 8;
  const later = footerOffsets(decodeLatin1(file.subarray(end)).trim());

  return (time) => {
    let [passed, limit] = [0, changes];
    while (passed < limit) {
      const middle = (passed + limit) >> 1;
      if (Number(view.getBigInt64(times + middle * 8)) <= time) passed = middle + 1;
      else limit = middle;
    }
    if (passed === changes) return later(time);
    return view.getInt32(indexes + changes + (passed ? file[indexes + passed - 1] : 0) * TYPE_SIZE);
  };
}
