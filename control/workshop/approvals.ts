// /approvals: the actions that wait for this user, in all gadgets.
// A decision names the actions that were ticked, so it never covers one that was not shown.

import { explain, failureOf, kernel } from "../../ngx_cos_module/browser/common/api.ts";
import {
  button,
  type Child,
  element,
  linkButton,
} from "../../ngx_cos_module/browser/common/dom.ts";
import type { Action, InboxAction } from "../../ngx_cos_module/browser/common/records.ts";
import { actionDetails } from "./action.ts";
import { base, showOutcome, showPage, showPanel, takeFragment } from "./page.ts";
import { buttonFor, cards, controls, hint, words } from "./parts.ts";
import { Screen } from "./screen.ts";

const BATCH = 100;

const RESULTS: Record<Action["state"], string> = {
  applied: "applied",
  rejected: "rejected",
  reverted: "reverted",
  pending: "approved and waiting for an earlier one",
  failed: "failed",
  unknown: "with an unknown outcome",
};

interface Inbox {
  actions: InboxAction[];
  more: boolean;
}

type GadgetApi = ReturnType<ReturnType<typeof kernel>["openGadget"]>;
type Decision = (gadget: GadgetApi, ids: number[]) => PromiseLike<Action[]>;

const approve: Decision = (gadget, ids) => gadget.approveActions(ids);
const reject: Decision = (gadget, ids) => gadget.rejectActions(ids);
const retry: Decision = (gadget, ids) => Promise.all(ids.map((id) => gadget.retryAction(id)));

let wanted = BATCH;
let deciding = false;
/** Ticks outlast a refresh. */
const ticked = new Set<string>();
const keyOf = ({ gadget, id }: InboxAction): string => `${gadget}:${id}`;

async function load(): Promise<Inbox> {
  const actions: InboxAction[] = [];
  let cursor: string | undefined;
  do {
    const page = await kernel(base).listPendingActions({ cursor });
    actions.push(...page.actions);
    cursor = page.cursor ?? undefined;
  } while (cursor && actions.length < wanted);
  return { actions, more: cursor !== undefined };
}

function byGadget(actions: InboxAction[]): Map<string, InboxAction[]> {
  const groups = new Map<string, InboxAction[]>();
  for (const action of actions)
    groups.set(action.gadget, [...(groups.get(action.gadget) ?? []), action]);
  return groups;
}

function summarize(results: Action[]): string[] {
  return Object.entries(RESULTS).flatMap(([state, label]) => {
    const count = results.filter((result) => result.state === state).length;
    return count > 0 ? [`${count} ${label}.`] : [];
  });
}

async function decide(decision: Decision, actions: InboxAction[]): Promise<void> {
  if (deciding) return;
  deciding = true;
  showOutcome("Working…");
  const results: Action[] = [];
  const problems = new Set<string>();
  const calls = [...byGadget(actions)].map(async ([gadget, own]) => {
    try {
      results.push(
        ...(await decision(
          kernel(base).openGadget(gadget),
          own.map(({ id }) => id),
        )),
      );
    } catch (error) {
      problems.add(explain(error));
      if (failureOf(error) === "unavailable") problems.add("The decision may still take effect.");
    }
  });
  await Promise.all(calls);
  await approvals.refresh();
  deciding = false;
  const troubled =
    problems.size > 0 || results.some(({ state }) => state === "failed" || state === "unknown");
  showOutcome([...summarize(results), ...problems].join(" "), troubled ? "problem" : "done");
}

function actionCard(action: InboxAction, boxes: Map<HTMLInputElement, InboxAction>): HTMLElement {
  const title = words(action.title, "title");
  const node = element("li", { class: "card action" }, ...actionDetails(action));
  if (action.state === "pending") {
    const box = element("input", { type: "checkbox" });
    box.checked = ticked.has(keyOf(action));
    boxes.set(box, action);
    node.prepend(element("label", { class: "tick" }, box, title));
  } else {
    node.prepend(title);
    node.append(
      controls(
        buttonFor(action.title, "Retry", () => void decide(retry, [action])),
        buttonFor(action.title, "Discard", () => void decide(reject, [action])),
      ),
    );
  }
  return node;
}

function decisionBar(boxes: Map<HTMLInputElement, InboxAction>): HTMLElement {
  const chosen = (): InboxAction[] =>
    [...boxes].filter(([box]) => box.checked).map(([, action]) => action);
  const all = element("input", { type: "checkbox" });
  const no = button("Reject", () => void decide(reject, chosen()));
  const yes = button("Approve", () => void decide(approve, chosen()));
  yes.classList.add("primary");

  function update(): void {
    const actions = chosen();
    ticked.clear();
    for (const action of actions) ticked.add(keyOf(action));
    all.checked = actions.length === boxes.size;
    all.indeterminate = actions.length > 0 && !all.checked;
    no.disabled = yes.disabled = actions.length === 0;
    no.textContent = `Reject ${actions.length || ""}`;
    yes.textContent = `Approve ${actions.length || ""}`;
  }
  for (const box of boxes.keys()) box.addEventListener("change", update);
  all.addEventListener("change", () => {
    for (const box of boxes.keys()) box.checked = all.checked;
    update();
  });
  update();
  return element(
    "div",
    { class: "bar" },
    element("label", { class: "tick" }, all, `All ${boxes.size}`),
    controls(no, yes),
  );
}

function draw({ actions, more }: Inbox): void {
  if (actions.length === 0) {
    showPanel({
      title: "Nothing to approve",
      text: "When a gadget wants to change something through one of your accounts, it waits here.",
      actions: [linkButton("Your gadgets", `${base}/`)],
    });
    return;
  }
  const boxes = new Map<HTMLInputElement, InboxAction>();
  const content: Child[] = [...byGadget(actions)].map(([gadget, own]) => {
    const link = element("a", { href: `${base}/g/${gadget}` }, words(own[0]?.gadgetTitle ?? ""));
    const list = cards(own.map((action) => actionCard(action, boxes)));
    return element("section", { id: `g-${gadget}` }, element("h2", {}, link), list);
  });
  if (more) {
    const showMore = button("Show more", () => {
      wanted = actions.length + BATCH;
      void approvals.refresh();
    });
    content.push(element("p", {}, showMore));
  }
  if (boxes.size > 0) content.push(decisionBar(boxes));
  showPage(
    "Approvals",
    hint("Nothing is sent until you approve it. Each connection’s actions run in this order."),
    ...content,
  );
  // The shell links to its gadget's section, which did not exist when the browser looked for it.
  document.getElementById(takeFragment())?.scrollIntoView({ block: "nearest" });
}

export const approvals: Screen<Inbox> = new Screen({ subject: "your approvals", load, draw });
