/** The notation and rounding options of NumberFormat and PluralRules, and ICU's words for them. */
import { type Options, outOfRange } from "./options.ts";

const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];

const MODES: Record<string, string> = {
  halfExpand: "half-up",
  halfTrunc: "half-down",
  halfCeil: "half-ceiling",
  halfFloor: "half-floor",
  halfEven: "half-even",
  expand: "up",
  trunc: "down",
  ceil: "ceiling",
  floor: "floor",
};

type Bounds = [least: number, most: number];

/** Its two groups of fields are apart in `resolvedOptions()`. */
export interface Digits {
  counts: Record<string, number | undefined>;
  rounding: Record<string, number | string>;
  skeleton: string;
}

export function readNotation(options: Options): { notation: string; compactDisplay?: string } {
  const notation = options.oneOf("notation", ["standard", "scientific", "engineering", "compact"]);
  const compactDisplay = options.oneOf("compactDisplay", ["short", "long"]);
  return notation === "compact" ? { notation, compactDisplay } : { notation };
}

export function notationSkeleton({
  notation,
  compactDisplay,
}: ReturnType<typeof readNotation>): string {
  if (compactDisplay) return `compact-${compactDisplay}`;
  return notation === "standard" ? "" : notation;
}

function readSignificant(options: Options): Bounds {
  const least = options.integer("minimumSignificantDigits", 1, 21) ?? 1;
  return [least, options.integer("maximumSignificantDigits", least, 21) ?? 21];
}

function readFraction(options: Options, [usualLeast, usualMost]: Bounds): Bounds {
  const least = options.integer("minimumFractionDigits", 0, 100);
  const most = options.integer("maximumFractionDigits", least ?? 0, 100);
  return [least ?? Math.min(usualLeast, most ?? 100), most ?? Math.max(usualMost, least ?? 0)];
}

function stem(required: string, [least, most]: Bounds): string {
  return required.repeat(least) + "#".repeat(most - least);
}

function incrementSkeleton(increment: number, places: number): string {
  const digits = String(increment).padStart(places + 1, "0");
  const point = digits.length - places;
  return `precision-increment/${digits.slice(0, point)}${places ? "." : ""}${digits.slice(point)}`;
}

function precisionSkeleton(priority: string, fraction?: Bounds, significant?: Bounds): string {
  const fixed = fraction && `.${stem("0", fraction)}`;
  const floating = significant && stem("@", significant);
  if (fixed && floating) return `${fixed}/${floating}${priority === "morePrecision" ? "r" : "s"}`;
  return fixed ?? floating ?? "";
}

/** ECMA-402's SetNumberFormatDigitOptions. `usual` is the style's number of fraction digits. */
export function readDigits(options: Options, usual: Bounds, compact: boolean): Digits {
  const integer = options.integer("minimumIntegerDigits", 1, 21) ?? 1;
  const increment = options.integer("roundingIncrement", 1, 5000) ?? 1;
  if (!INCREMENTS.includes(increment)) {
    outOfRange("roundingIncrement", increment, `one of ${INCREMENTS.join(", ")}`);
  }
  const mode = options.oneOf("roundingMode", Object.keys(MODES));
  let priority = options.oneOf("roundingPriority", ["auto", "morePrecision", "lessPrecision"]);
  const zeros = options.oneOf("trailingZeroDisplay", ["auto", "stripIfInteger"]);

  const given = (kind: string): boolean =>
    ["minimum", "maximum"].some((end) => options.raw(`${end}${kind}Digits`) !== undefined);
  let significant: Bounds | undefined;
  let fraction: Bounds | undefined;
  if (priority !== "auto" || given("Significant")) significant = readSignificant(options);
  if (priority !== "auto" || (!significant && (given("Fraction") || !compact))) {
    fraction = readFraction(options, increment === 1 ? usual : [usual[0], usual[0]]);
  }
  if (!significant && !fraction) {
    [fraction, significant, priority] = [[0, 0], [1, 2], "morePrecision"];
  }

  let precision = precisionSkeleton(priority, fraction, significant);
  if (increment !== 1) {
    if (significant || !fraction) throw new TypeError("roundingIncrement needs fraction digits.");
    if (fraction[0] !== fraction[1]) {
      throw new RangeError("roundingIncrement needs a fixed number of fraction digits.");
    }
    precision = incrementSkeleton(increment, fraction[0]);
  }
  return {
    counts: {
      minimumIntegerDigits: integer,
      minimumFractionDigits: fraction?.[0],
      maximumFractionDigits: fraction?.[1],
      minimumSignificantDigits: significant?.[0],
      maximumSignificantDigits: significant?.[1],
    },
    rounding: {
      roundingIncrement: increment,
      roundingMode: mode,
      roundingPriority: priority,
      trailingZeroDisplay: zeros,
    },
    skeleton:
      `${precision}${zeros === "auto" ? "" : "/w"} rounding-mode-${MODES[mode]} ` +
      `integer-width/*${"0".repeat(integer)}`,
  };
}
