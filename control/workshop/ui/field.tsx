// Labelled controls. Give them a `name` and a `defaultValue` in a form, or a `value` and `onInput`.

import type { ComponentChildren, ComponentProps, VNode } from "preact";
import { useId } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Labelled {
  label: string;
  help?: ComponentChildren;
}

type Wiring = { id: string; "aria-describedby": string | undefined };

function Field({ label, help, control }: Labelled & { control(wiring: Wiring): VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {control({ id, "aria-describedby": help ? `${id}-help` : undefined })}
      {help && <small id={`${id}-help`}>{help}</small>}
    </div>
  );
}

const PLAIN = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

export function Input({ label, help, ...rest }: Labelled & ComponentProps<"input">): VNode {
  const props = rest as ComponentProps<"input">;
  return <Field {...{ label, help }} control={(id) => <input {...PLAIN} {...id} {...props} />} />;
}

export function TextArea({ label, help, ...rest }: Labelled & ComponentProps<"textarea">): VNode {
  return <Field {...{ label, help }} control={(id) => <textarea {...id} {...rest} />} />;
}

export function Select({ label, help, ...rest }: Labelled & ComponentProps<"select">): VNode {
  const props = rest as ComponentProps<"select">;
  return <Field {...{ label, help }} control={(id) => <select {...id} {...props} />} />;
}

interface CheckboxProps {
  name?: string;
  value?: string;
  checked?: boolean;
  defaultChecked?: boolean;
  indeterminate?: boolean;
  disabled?: boolean;
  onChange?(checked: boolean): void;
  children: ComponentChildren;
}

export function Checkbox({ onChange, children, ...rest }: CheckboxProps): VNode {
  return (
    <label class="tick">
      <input type="checkbox" {...rest} onChange={(e) => onChange?.(e.currentTarget.checked)} />
      {children}
    </label>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onInput(value: string): void;
}

export function SearchBox({ label, value, onInput }: SearchProps): VNode {
  return (
    <div class="search">
      <Icon name="search" />
      <input
        {...PLAIN}
        type="search"
        name="query"
        maxLength={100}
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </div>
  );
}
