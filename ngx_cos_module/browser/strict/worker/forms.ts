// Form controls. The real ones are in the host page, which reports what the user does to them.

import { updateRemoteElementProperty } from "@remote-dom/core/elements";
import type { State } from "../messages.ts";
import { defineProperty } from "./elements.ts";
import { quietly } from "./host.ts";

const CONTROLS = ["input", "select", "textarea"];
const BUTTONS = ["submit", "button", "reset"];

/** Where these differ from what the markup says. */
const values = new WeakMap<Element, string>();
const ticks = new WeakMap<Element, boolean>();

const below = (root: Element, tags: string[]): HTMLInputElement[] =>
  [...root.getElementsByTagName("*")].filter(({ localName }) =>
    tags.includes(localName),
  ) as HTMLInputElement[];

const isBox = ({ type }: HTMLInputElement): boolean => type === "checkbox" || type === "radio";

function defaultValue(element: Element): string {
  if (element.localName === "textarea") return element.textContent;
  if (element.localName === "select") {
    const options = below(element, ["option"]);
    return (options.find((option) => option.hasAttribute("selected")) ?? options[0])?.value ?? "";
  }
  if (element.localName === "option")
    return element.getAttribute("value") ?? element.textContent.trim();
  return element.getAttribute("value") ?? (isBox(element as HTMLInputElement) ? "on" : "");
}

function setValue(element: Element, given: unknown): void {
  const value = String(given ?? "");
  if (CONTROLS.includes(element.localName)) {
    values.set(element, value);
    updateRemoteElementProperty(element, "value", value);
  } else {
    element.setAttribute("value", value);
  }
}

function setChecked(element: Element, on: unknown): void {
  const { type, name, form } = element as HTMLInputElement;
  const group = on && type === "radio" && name ? below(form ?? document.body, ["input"]) : [];
  for (const box of [
    ...group.filter((other) => other.type === type && other.name === name),
    element,
  ]) {
    const checked = box === element && Boolean(on);
    ticks.set(box, checked);
    updateRemoteElementProperty(box, "checked", checked);
  }
}

export function resetForm(form: Element): void {
  for (const control of below(form, CONTROLS)) {
    if (isBox(control)) setChecked(control, control.hasAttribute("checked"));
    else setValue(control, defaultValue(control));
  }
}

export function noteState(element: Element, { value, checked, open }: State): void {
  quietly(() => {
    if (value !== undefined) setValue(element, value);
    if (checked !== undefined) setChecked(element, checked);
    if (open !== undefined) element.toggleAttribute("open", open);
  });
}

/** A FormData that can read the gadget's forms. */
export class RemoteFormData extends FormData {
  constructor(form?: Element, submitter?: HTMLInputElement) {
    super();
    for (const control of form ? below(form, [...CONTROLS, "button"]) : []) {
      const isButton = control.localName === "button" || BUTTONS.includes(control.type);
      const counts = isButton ? control === submitter : !isBox(control) || control.checked;
      if (counts && control.name && !control.disabled) this.append(control.name, control.value);
    }
  }
}

export function extendForms(): void {
  defineProperty("value", (element) => values.get(element) ?? defaultValue(element), setValue);
  defineProperty(
    "checked",
    (element) => ticks.get(element) ?? element.hasAttribute("checked"),
    setChecked,
  );
  defineProperty("form", (element) => element.closest("form"));
  defineProperty("elements", (form) => {
    const controls = below(form, [...CONTROLS, "button"]);
    for (const control of [...controls]) {
      const name = control.name || control.id;
      if (name && !Object.hasOwn(controls, name)) Reflect.set(controls, name, control);
    }
    return controls;
  });
  Reflect.set(Element.prototype, "reset", function (this: Element) {
    resetForm(this);
  });
}
