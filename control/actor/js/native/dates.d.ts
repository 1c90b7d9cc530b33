/** ICU's date formats. A `locale` is a BCP 47 tag; times and offsets are in milliseconds. */
import type { Formatted, Handle } from "native:numbers";

export type Generator = Handle<"generator">;
export type Format = Handle<"date">;
export type Interval = Handle<"interval">;
export type Calendar = Handle<"calendar">;

export function openGenerator(locale: string): Generator;
/** 0 to 3 for h11, h12, h23 and h24. */
export function defaultHourCycle(generator: Generator): number;
export function bestPattern(generator: Generator, skeleton: string): string;
export function skeletonOf(pattern: string): string;
/** `field` is a UDateTimePatternField. `width`: 0 to 2 for long, short and narrow. */
export function fieldName(generator: Generator, field: number, width: number): string;

export function openPattern(locale: string, pattern: string): Format;
/** Styles: 0 to 4 for none, full, long, medium and short. */
export function openStyles(locale: string, dateStyle: number, timeStyle: number): Format;
export function patternOf(format: Format): string;

/** `zone` is one that ICU knows, or "GMT+hh:mm". */
export function openCalendar(locale: string, zone: string): Calendar;
export function offsetAt(calendar: Calendar, time: number): number;

export function dateText(format: Format, calendar: Calendar, time: number): string;
export function formatDate(format: Format, calendar: Calendar, time: number): Formatted;

export function openInterval(locale: string, skeleton: string): Interval;
export function formatInterval(
  as: Interval,
  calendar: Calendar,
  from: number,
  to: number,
): Formatted;

/** ICU's name for a zone that it knows. Letter case matters. */
export function canonicalZone(name: string): string | undefined;
/** Of ICU's copy of the time zone database, such as "2022e". */
export function zoneDataVersion(): string;
/** See intl/zoneinfo.h. */
export function systemZone(name: string): { name: string; file: Uint8Array } | undefined;
