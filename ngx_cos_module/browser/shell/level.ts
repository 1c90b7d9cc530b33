import type { Level } from "../common/messages.ts";

/** The level of a gadget that asks for `wish`, where cos_ui is `weakest`. */
export function chooseLevel(
  wish: string | null,
  weakest: Level,
  warn: (text: string) => void,
): Level {
  if (wish === "strict") return wish;
  if (weakest === "sealed") return weakest;
  warn("The page runs at the strict level, not sealed: this server's cos_ui is strict.");
  return "strict";
}
