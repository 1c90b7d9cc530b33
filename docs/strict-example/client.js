document.head.innerHTML = `<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { margin: 0; background: light-dark(#f7f7f5, #15171a) }
  main { max-width: 42rem; margin: 0 auto; padding: 2rem 1.25rem }
  header, form, li { display: flex; gap: .5rem; align-items: center }
  header, form { flex-wrap: wrap }
  h1 { flex: 1; margin: 0; font-size: 1.5rem; white-space: nowrap }
  h2 { margin: 1.75rem 0 .25rem; font-size: 1rem }
  form { margin-top: 1.5rem }
  input, button { padding: .45rem .75rem; border: 1px solid #8886; border-radius: .5rem; font: inherit }
  input { flex: 1 1 6rem; min-width: 0 }
  button { background: Canvas; cursor: pointer }
  form button { border-color: #0b6e5f; background: #0b6e5f; color: white }
  ul { margin: 0; padding: 0 }
  li { padding: .4rem 0; border-top: 1px solid #8884; overflow-wrap: anywhere }
  li span { flex: 1 }
  li b { font-variant-numeric: tabular-nums }
  li button { padding: 0 .5rem; border-color: transparent; background: none }
  p { min-height: 1.5em; margin: .5rem 0 0; opacity: .75; font-size: .875rem }
  a { color: light-dark(#0b6e5f, #5fd0bb) }
</style>`;

document.body.innerHTML = `<main>
  <header>
    <h1>Shared expenses</h1>
    <button id="copy">Copy balances</button>
    <button id="full">Full screen</button>
  </header>
  <form>
    <input name="who" placeholder="Who paid" aria-label="Who paid" maxlength="80" required>
    <input name="what" placeholder="For what" aria-label="For what" maxlength="80" required>
    <input name="amount" placeholder="Amount" aria-label="Amount" type="number" min="0" step="0.01" required>
    <button>Add</button>
  </form>
  <p role="status"></p>
  <h2>Balances</h2>
  <ul id="balances"></ul>
  <p>The total is split evenly. <a id="mail">Send the balances by email</a></p>
  <h2>Expenses</h2>
  <ul id="expenses"></ul>
</main>`;

const $ = (selector) => document.querySelector(selector);
const say = (text) => {
  $("[role=status]").textContent = text;
};
const sayError = (error) => say(error.message);
const money = (cents) =>
  (cents / 100).toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** What people typed goes in as text, never as markup. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const row = (text, cents, ...rest) =>
  make("li", {}, make("span", {}, text), make("b", {}, money(cents)), ...rest);

function balancesOf(expenses) {
  const paid = new Map();
  for (const { who, cents } of expenses) paid.set(who, (paid.get(who) ?? 0) + cents);
  const share = expenses.reduce((sum, { cents }) => sum + cents, 0) / paid.size;
  return [...paid]
    .sort((a, b) => b[1] - a[1])
    .map(([who, cents]) => [
      `${who} ${cents < share ? "owes" : "gets back"}`,
      Math.abs(cents - share),
    ]);
}

let summary = "";

function draw(expenses) {
  const balances = balancesOf(expenses);
  summary = balances.map(([text, cents]) => `${text} ${money(cents)}`).join("\n");
  $("#mail").href = `mailto:?subject=Shared%20expenses&body=${encodeURIComponent(summary)}`;
  $("#balances").replaceChildren(...balances.map(([text, cents]) => row(text, cents)));
  $("#expenses").replaceChildren(
    ...expenses.map(({ id, who, what, cents }) => {
      const onclick = () => gadget.remove(id).catch(sayError);
      const remove = make("button", { onclick }, "×");
      remove.setAttribute("aria-label", `Remove ${what}`);
      return row(`${what}, paid by ${who}`, cents, remove);
    }),
  );
  if (expenses.length === 0) $("#expenses").append(make("li", {}, "Nothing yet."));
}

$("form").onsubmit = async ({ target: form }) => {
  const { who, what, amount } = Object.fromEntries(new FormData(form));
  try {
    await gadget.add({ who, what, cents: Math.round(amount * 100) });
    say("");
    form.reset();
    form.elements.who.focus();
  } catch (error) {
    sayError(error);
  }
};
$("#copy").onclick = () =>
  navigator.clipboard.writeText(summary).then(() => say("Copied."), sayError);
$("#full").onclick = () =>
  document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen();

class Subscriber extends RpcTarget {
  update(expenses) {
    draw(expenses);
  }

  // The connection was lost. This call waits for the next one.
  [Symbol.dispose]() {
    gadget.subscribe(this);
  }
}

await gadget.subscribe(new Subscriber());
