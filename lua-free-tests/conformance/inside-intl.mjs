// What the Intl cases share. workerd has a newer CLDR than most distributions, so they keep to
// wording that is the same in CLDR 42 and in workerd's. They also leave out the engine's own
// ways, which docs/gadget-globals.md lists.
import { inside } from "./inside.mjs";

export const LOCALES =
  "en-US en-GB en-CA en-AU de fr pt-BR sv pl cs ru tr ja ko zh-CN zh-TW hi ar-EG".split(" ");
export const T = Date.UTC(2026, 0, 5, 0, 4, 5, 67);

export const partsText = (parts) => parts.map((part) => Object.values(part).join(":")).join("|");
export const resolved = (format) => JSON.stringify(format.resolvedOptions());
export const variations = (name, values, more) =>
  values.split(" ").map((value) => ({ [name]: value, ...more }));

export const intl = (functions, more) =>
  inside(functions, { LOCALES, T, partsText, resolved, variations, ...more });
