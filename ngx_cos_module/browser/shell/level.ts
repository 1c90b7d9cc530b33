import { LEVELS, type Level } from "../common/messages.ts";

/** The level of a gadget that asks for `wish`, where cos_ui is `weakest`. */
export function chooseLevel(
  wish: string | null,
  weakest: string,
  warn: (text: string) => void,
): Level {
  const floor = LEVELS.find((level) => level === weakest) ?? "strict";
  const asked = LEVELS.find((level) => level === wish);
  if (asked && LEVELS.indexOf(asked) >= LEVELS.indexOf(floor)) return asked;
  const given = floor === "strict" ? floor : "sealed";
  const expected = asked ?? "sealed";
  if (given !== expected) {
    warn(`The page runs at the ${given} level, not ${expected}: this server's cos_ui is ${floor}.`);
  }
  return given;
}
