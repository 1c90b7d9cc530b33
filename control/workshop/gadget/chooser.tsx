// The dialog in which the user chooses one of an account's resources: in the gatekeeper's picker,
// or else from its list.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useData, usePaged, useSettled } from "../app/data.ts";
import { type Account, api, type Gatekeeper } from "../app/server.ts";
import { Dialog } from "../ui/dialog.tsx";
import { SearchBox } from "../ui/field.tsx";
import { Cards, PagedList } from "../ui/list.tsx";
import { Empty, Loading } from "../ui/states.tsx";
import { Exact, Hint, Words } from "../ui/text.tsx";
import { Picker } from "./picker.ts";

interface Props {
  gatekeeper: Gatekeeper;
  account: Account;
  onChoice(url: string): void;
}

function ResourceList({ account, onChoice }: Props): VNode {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed.trim(), 400) || undefined;
  const list = usePaged(
    async (cursor) => {
      const page = await api().openAccount(account.id).listResources({ query, cursor });
      return { items: page.resources, cursor: page.cursor };
    },
    [query],
    [],
    1,
  );
  const empty = <Empty title="Nothing was found" text="You can still paste an address." />;
  return (
    <>
      <SearchBox label="Search" value={typed} onInput={setTyped} />
      <div class="results">
        <PagedList list={list} subject="the list" empty={empty}>
          {(resources) => (
            <Cards>
              {resources.map(({ url, title, snippet }) => (
                <li key={url}>
                  <button type="button" class="option" onClick={() => onChoice(url)}>
                    <Words class="title" text={title} />
                    {snippet && <Words class="hint" text={snippet} />}
                    <Exact text={url} />
                  </button>
                </li>
              ))}
            </Cards>
          )}
        </PagedList>
      </div>
    </>
  );
}

function OwnPicker(props: Props): VNode {
  const { gatekeeper, account, onChoice } = props;
  const { value: code, error } = useData(() => api().openAccount(account.id).getPicker(), []);
  const [broken, setBroken] = useState(false);
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!code || !host.current) return;
    const picker = new Picker(account.id, `${gatekeeper.title}’s picker`, code, {
      onChoice,
      onBroken: () => setBroken(true),
    });
    host.current.append(picker.element);
    return () => void picker.end();
  }, [code]);

  if (broken || error || code === null) {
    return (
      <>
        <Hint>The service’s own picker failed, so here is its list.</Hint>
        <ResourceList {...props} />
      </>
    );
  }
  if (code === undefined) return <Loading />;
  return (
    <>
      <Hint>
        The box below is drawn by the service’s gatekeeper. Never type a password or token in it.
      </Hint>
      <div key="picker" class="picker" ref={host} />
    </>
  );
}

export function Chooser({ close, ...props }: Props & { close(): void }): VNode {
  // Where cos_ui is strict, the page's policy admits no frame that a picker could run in.
  const usePicker = props.gatekeeper.picker && document.body.dataset.ui !== "strict";
  const Body = usePicker ? OwnPicker : ResourceList;
  function onChoice(url: string): void {
    close();
    props.onChoice(url);
  }
  return (
    <Dialog title={`Choose from ${props.gatekeeper.title}`} onClose={close}>
      <Body {...props} onChoice={onChoice} />
    </Dialog>
  );
}
