// The bindings that a gadget's gadget.json asks for.

import { api } from "../app/server.ts";

const MAX_WISHES = 32;

export interface Wish {
  name: string;
  gatekeeper: string;
  description: string;
}

const textOf = (value: unknown): string => (typeof value === "string" ? value.slice(0, 300) : "");

export async function loadWishes(id: string): Promise<Wish[]> {
  const manifest = await api().openGadget(id).getFiles({})["gadget.json"];
  const bindings: Record<string, Partial<Wish> | null> =
    JSON.parse(manifest ?? "{}").bindings ?? {};
  return Object.entries(bindings)
    .map(([name, wish]) => ({
      name,
      gatekeeper: textOf(wish?.gatekeeper),
      description: textOf(wish?.description),
    }))
    .filter(({ gatekeeper }) => gatekeeper)
    .slice(0, MAX_WISHES);
}
