// Branding, and the instructions that every agent is given.

import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { useData } from "../app/data.ts";
import { type AdminConfig, api, type ConfigChanges, explain } from "../app/server.ts";
import { Button, Controls } from "../ui/button.tsx";
import { Input, TextArea } from "../ui/field.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Hint, Note } from "../ui/text.tsx";
import { toast, toastError } from "../ui/toast.tsx";
import { logoFrom } from "./logo.ts";

const DEFAULT_ACCENT = "#0b6e5f";
const MAX_INSTRUCTIONS = 32 * 1024;

type Save = (changes: ConfigChanges) => Promise<void>;

interface DraftProps<Values> {
  subject: string;
  stored: Values;
  onSave(edits: Partial<Values>): Promise<void>;
  children(values: Values, edit: (edits: Partial<Values>) => void): ComponentChildren;
}

/** A form that holds only what was edited, so that another admin's change to the rest is kept. */
function Draft<Values extends object>(props: DraftProps<Values>): VNode {
  const { subject, stored, onSave, children } = props;
  const [edits, setEdits] = useState<Partial<Values>>({});
  const [problem, setProblem] = useState("");
  const dirty = (Object.keys(edits) as (keyof Values)[]).some((key) => edits[key] !== stored[key]);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    setProblem("");
    try {
      await onSave(edits);
      setEdits((now) => (now === edits ? {} : now));
      toast(`Saved the ${subject}.`);
    } catch (error) {
      setProblem(explain(error));
    }
  }
  function discard(): void {
    setEdits({});
    setProblem("");
  }
  return (
    <form class="sheet stack" onSubmit={submit}>
      {children({ ...stored, ...edits }, (more) => setEdits((now) => ({ ...now, ...more })))}
      <div role="alert">{problem && <Note kind="problem">{problem}</Note>}</div>
      <Controls>
        <Button kind="primary" subject={subject}>
          Save
        </Button>
        {dirty && (
          <Button kind="quiet" subject={subject} onClick={discard}>
            Discard changes
          </Button>
        )}
      </Controls>
    </form>
  );
}

function LogoField({ logo, onChange }: { logo: string; onChange(logo: string): void }): VNode {
  const chooser = useRef<HTMLInputElement>(null);
  function take({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const file = input.files?.[0];
    input.value = "";
    if (file) logoFrom(file).then(onChange, toastError);
  }
  return (
    <fieldset class="field">
      <legend>Logo</legend>
      <Controls>
        <span class="logo">{logo ? <img src={logo} alt="The logo" /> : <span class="mark" />}</span>
        <Button onClick={() => chooser.current?.click()}>Choose an image</Button>
        {logo && (
          <Button kind="quiet" subject="the logo" onClick={() => onChange("")}>
            Remove
          </Button>
        )}
      </Controls>
      <input
        hidden
        ref={chooser}
        type="file"
        accept="image/png,image/jpeg,image/webp"
        onChange={take}
      />
      <small>PNG, JPEG or WebP. It is scaled to fit, and shown on light and on dark.</small>
    </fieldset>
  );
}

function AccentField(props: { color: string; onChange(color: string): void }): VNode {
  const { color, onChange } = props;
  return (
    <fieldset class="field">
      <legend>Accent colour</legend>
      <Controls>
        <input
          type="color"
          name="accentColor"
          aria-label="Accent colour"
          value={color || DEFAULT_ACCENT}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
        {color ? <code>{color}</code> : <span class="hint">The default</span>}
        {color && (
          <Button kind="quiet" onClick={() => onChange("")}>
            Use the default
          </Button>
        )}
      </Controls>
      <small>It is made darker or lighter where it would be hard to read.</small>
    </fieldset>
  );
}

function BrandingForm({ config, save }: { config: AdminConfig; save: Save }): VNode {
  const { name, accentColor, logo } = config.branding;
  const stored = { name, accentColor: accentColor ?? "", logo: logo ?? "" };
  return (
    <Draft subject="branding" stored={stored} onSave={(branding) => save({ branding })}>
      {(values, edit) => (
        <>
          <Input
            label="Name"
            name="name"
            maxLength={80}
            value={values.name}
            onInput={(event) => edit({ name: event.currentTarget.value })}
          />
          <div class="columns">
            <LogoField logo={values.logo} onChange={(logo) => edit({ logo })} />
            <AccentField
              color={values.accentColor}
              onChange={(accentColor) => edit({ accentColor })}
            />
          </div>
        </>
      )}
    </Draft>
  );
}

function InstructionsForm({ config, save }: { config: AdminConfig; save: Save }): VNode {
  const stored = { agentInstructions: config.agentInstructions };
  return (
    <Draft subject="instructions" stored={stored} onSave={save}>
      {({ agentInstructions: text }, edit) => (
        <>
          <TextArea
            label="Instructions"
            name="agentInstructions"
            rows={7}
            placeholder="For example: Use our colours. Ask before you connect a gadget to customer data."
            value={text}
            onInput={(event) => edit({ agentInstructions: event.currentTarget.value })}
          />
          <Hint>
            {new TextEncoder().encode(text).length.toLocaleString()} of{" "}
            {MAX_INSTRUCTIONS.toLocaleString()} bytes
          </Hint>
        </>
      )}
    </Draft>
  );
}

export function General(): VNode {
  const data = useData(() => api().getAdminApi().getConfig(), [], ["config"]);
  async function save(changes: ConfigChanges): Promise<void> {
    await api().getAdminApi().updateConfig(changes);
    await data.reload();
  }
  return (
    <Loaded data={data} subject="the settings">
      {(config) => (
        <div class="sections">
          <Section id="branding" title="Branding" intro="How the Workshop looks once signed in.">
            <BrandingForm {...{ config, save }} />
          </Section>
          <Section
            id="instructions"
            title="Agent instructions"
            intro="Every agent is told this when it connects. It is guidance, and is not enforced."
          >
            <InstructionsForm {...{ config, save }} />
          </Section>
        </div>
      )}
    </Loaded>
  );
}
