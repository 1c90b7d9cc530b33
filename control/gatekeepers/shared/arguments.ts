// Checks what a gadget passes. Each function throws a TypeError that names the argument.

export type Check<T> = (value: unknown, name: string) => T;

function expect(ok: boolean, name: string, what: string): asserts ok {
  if (!ok) throw new TypeError(`${name} must be ${what}.`);
}

export const text =
  (max: number): Check<string> =>
  (value, name) => {
    expect(typeof value === "string", name, "a string");
    expect(value.length <= max, name, `at most ${max} characters long`);
    return value.toWellFormed();
  };

export const filledText =
  (max: number): Check<string> =>
  (value, name) => {
    const checked = text(max)(value, name);
    expect(checked.trim() !== "", name, "more than blank");
    return checked;
  };

export const matching =
  (pattern: RegExp, what: string): Check<string> =>
  (value, name) => {
    expect(typeof value === "string" && pattern.test(value), name, what);
    return value;
  };

export const integer =
  (min: number, max: number): Check<number> =>
  (value, name) => {
    const whole = typeof value === "number" && Number.isInteger(value);
    expect(whole && value >= min && value <= max, name, `a whole number from ${min} to ${max}`);
    return value;
  };

export const flag: Check<boolean> = (value, name) => {
  expect(typeof value === "boolean", name, "true or false");
  return value;
};

export const oneOf =
  <const T extends string>(...choices: T[]): Check<T> =>
  (value, name) => {
    expect(choices.includes(value as T), name, `one of "${choices.join('", "')}"`);
    return value as T;
  };

export const listOf =
  <T>(check: Check<T>, max: number): Check<T[]> =>
  (value, name) => {
    expect(Array.isArray(value) && value.length <= max, name, `an array of at most ${max}`);
    return value.map((element, index) => check(element, `${name}[${index}]`));
  };

export const optional =
  <T>(check: Check<T>): Check<T | undefined> =>
  (value, name) =>
    value == null ? undefined : check(value, name);

/** Other members are ignored. No object at all counts as an empty one. */
export const record =
  <T extends object>(members: { [Key in keyof T]: Check<T[Key]> }): Check<T> =>
  (value, name) => {
    const given = value ?? {};
    expect(typeof given === "object" && !Array.isArray(given), name, "an object");
    const checks = Object.entries(members) as [string, Check<unknown>][];
    return Object.fromEntries(
      checks.map(([key, check]) => [key, check(Reflect.get(given, key), `${name}.${key}`)]),
    ) as T;
  };

export function isJson(value: unknown): boolean {
  if (value === null || ["string", "boolean"].includes(typeof value)) return true;
  if (typeof value !== "object") return Number.isFinite(value);
  if (Array.isArray(value)) return value.every(isJson);
  return (
    Object.getPrototypeOf(value) === Object.prototype &&
    Object.values(value).every((member) => member === undefined || isJson(member))
  );
}
