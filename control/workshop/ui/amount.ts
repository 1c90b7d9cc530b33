export const BYTES = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/** `amount` in the largest of `units` that it fills. Each is given with its size. */
export function scaled(amount: number | null, units: Record<string, number>): string {
  if (amount === null) return "Unknown";
  const [unit, size] = Object.entries(units).reduce((best, each) =>
    each[1] <= amount ? each : best,
  );
  return `${(amount / size).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit}`;
}
