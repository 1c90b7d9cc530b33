// A form's choice of one of the user's gadgets, of which there may be thousands.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { usePaged, useSettled } from "../app/data.ts";
import { api, type GadgetInfo } from "../app/server.ts";
import { SearchBox } from "./field.tsx";
import { Cards } from "./list.tsx";
import { Loaded } from "./states.tsx";
import { Hint, Words } from "./text.tsx";

/** Its value, under the name `gadget`, is an id. */
export function GadgetField({ onChoice }: { onChoice?(gadget: GadgetInfo): void }): VNode {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed.trim()) || undefined;
  const list = usePaged(
    async (cursor) => {
      const page = await api().listGadgets({ cursor, query });
      return { items: page.gadgets, cursor: page.cursor };
    },
    [query],
  );
  const option = (gadget: GadgetInfo): VNode => (
    <li key={gadget.id}>
      <label class="tick">
        <input
          type="radio"
          name="gadget"
          required
          value={gadget.id}
          onChange={() => onChoice?.(gadget)}
        />
        <span class="about">
          <Words class="title" text={gadget.title} />
          {gadget.role !== "owner" && (
            <Words class="hint" text={`Owned by ${gadget.owner} · you can ${gadget.role}`} />
          )}
        </span>
      </label>
    </li>
  );
  return (
    <fieldset class="field">
      <legend>Gadget</legend>
      <SearchBox label="Search gadgets" value={typed} onInput={setTyped} />
      <div class="choices">
        <Loaded data={list} subject="your gadgets">
          {(gadgets) =>
            gadgets.length > 0 ? (
              <Cards>{gadgets.map(option)}</Cards>
            ) : (
              <Hint>{query ? "No gadget has that in its title." : "You have no gadgets yet."}</Hint>
            )
          }
        </Loaded>
      </div>
      {list.next && <small>Search to find the others.</small>}
    </fieldset>
  );
}
