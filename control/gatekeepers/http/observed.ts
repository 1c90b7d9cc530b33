// A server has no list of readers to ask, so an observer makes each read too, and must get the same.
import type { Context, Fetch, Refusal, Verifier, Wording } from "ngx_cos:gatekeeper";
import { authorizeForEach, forEachAtOnce } from "../shared/observers.ts";
import { compare } from "./compare.ts";
import type { Call } from "./request.ts";

type Read = Pick<Call, "method" | "url" | "headers">;

const READS_AT_ONCE = 8;
/** Of the answers that are held for comparing. */
const BYTES_AT_ONCE = 8 * 1024 * 1024;
/** A difference that may be chance is looked at this often. */
const ROUNDS_MAX = 4;
/** The others often differ between two answers to one person. */
const COMPARED_HEADERS = ["content-type", "link", "location"];

/** Stands for the type of a page that asks for a password, or whose heading or first words ask to sign in. */
const SIGN_IN = "sign-in";
const SIGN_IN_FORM =
  /type=["']?password|(<(title|h1)[^>]*>[^<]{0,80}|^.{0,400})\b(sign|log) ?(in|on)\b/is;
const SIGN_IN_BYTES = 64 * 1024;

/** Equal for equal answers. Its status is 0 if there was none. */
interface Answer {
  status: number;
  type: string;
  text: string;
}

/** What the gadget got. The last release kept only whether it had succeeded. */
type Past = Read & { succeeded: boolean; status?: number; type?: string };

type Verdict = "yes" | "no" | "later" | "uncheckable";

/** It says nothing of anybody's rights. */
const isMishap = (status: number): boolean => [0, 401, 408, 429].includes(status) || status >= 500;
const isRedirect = (status: number): boolean => status >= 300 && status < 400 && status !== 304;
const isPage = (type: string): boolean => type === "text/html" || type === SIGN_IN;
const isGone = (status: number): boolean => status === 404 || status === 410;

async function typeOf(response: Response): Promise<string> {
  const type = response.headers.get("content-type")?.split(";")[0] ?? "";
  if (type !== "text/html") return type;
  const start = (await response.clone().blob()).slice(0, SIGN_IN_BYTES);
  return SIGN_IN_FORM.test(await start.text()) ? SIGN_IN : type;
}

async function answerOf(response: Response, method: string): Promise<Answer> {
  const { status, headers } = response;
  const type = await typeOf(response);
  const names = method === "HEAD" ? [...COMPARED_HEADERS, "content-length"] : COMPARED_HEADERS;
  const head = JSON.stringify(names.map((name) => headers.get(name)));
  // Latin-1 tells any two bodies apart.
  const body = new TextDecoder("latin1").decode(await response.bytes());
  const limited = status === 403 && headers.has("retry-after");
  return { status: limited ? 429 : status, type, text: `${head}\n${body}` };
}

const ask = (fetch: Fetch, { method, url, headers }: Read): Promise<Answer> =>
  fetch(url, { method, headers }).then(
    (response) => answerOf(response, method),
    () => ({ status: 0, type: "", text: "" }),
  );

/** `own` was got before this call, and `askAgain` gets one after each of its own. */
async function judge(
  own: Answer,
  askThem: () => Promise<Answer>,
  askAgain: () => Promise<Answer>,
): Promise<Verdict> {
  let steady = true;
  for (let before = own, round = 1; ; round++) {
    const theirs = await askThem();
    if (isMishap(theirs.status)) return "later";
    if (theirs.status === before.status && theirs.text === before.text) return "yes";
    const after = await askAgain();
    if (isMishap(after.status)) return "later";
    if (after.status !== before.status) return isGone(after.status) ? "uncheckable" : "later";
    // Either of them may have been sent to a sign-in page.
    if (isRedirect(theirs.status) !== isRedirect(before.status)) return "later";
    if (theirs.status !== before.status) return "no";
    if (theirs.type !== before.type && [theirs.type, before.type].some(isPage)) return "later";

    const likeness = compare(before.text, theirs.text, after.text);
    if (likeness === "same") return "yes";
    if (likeness === "different") return "no";
    steady &&= likeness === "doubtful";
    if (round === ROUNDS_MAX) return steady ? "no" : "uncheckable";
    before = after;
  }
}

/** All who call it while `get` is under way share the next. */
function shared(get: () => Promise<Answer>): () => Promise<Answer> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Answer> | undefined;
  function start(): Promise<Answer> {
    next = undefined;
    const answer = get();
    running = answer;
    return answer;
  }
  return () => (next ??= running.then(start));
}

/** For what tells nothing that depends on the binding's account. */
export function authorizeForAll(ctx: Context, wording: Wording): Promise<void> {
  return authorizeForEach(ctx, wording, async () => true);
}

/** By `track`: reads that are being checked. The same read, made meanwhile, is then a repeat. */
const checking = new Map<string, Promise<unknown>>();

async function authorize(ctx: Context, wording: Wording, read: Read, response: Response) {
  const { method, url, headers } = read;
  const { status } = response;
  const past: Past = {
    method,
    url,
    headers,
    succeeded: status < 400,
    status,
    type: await typeOf(response),
  };
  const track = JSON.stringify(past);
  await checking.get(track);

  let own: Promise<Answer> | undefined;
  const askAgain = shared(() => ask(ctx.fetch, read));
  async function maySee(verifier: Verifier): Promise<boolean | undefined> {
    own ??= answerOf(response.clone(), method);
    const verdict = await judge(await own, () => ask(verifier.fetch, read), askAgain);
    return verdict === "yes" || (verdict === "no" ? false : undefined);
  }
  const { size } = await response.clone().blob();
  const atOnce = Math.ceil(BYTES_AT_ONCE / (size + 1));
  const authorized = authorizeForEach(ctx, { ...wording, track: [track] }, maySee, atOnce);
  const over = authorized.catch(() => {}).then(() => checking.delete(track));
  checking.set(track, over);
  await authorized;
}

export async function observedFetch(ctx: Context, wording: Wording, read: Read): Promise<Response> {
  const { method, url, headers } = read;
  if (ctx.anonymous) {
    await authorizeForAll(ctx, wording);
    return ctx.fetch(url, { method, headers });
  }
  const response = await ctx.fetch(url, { method, headers }).catch(async (error) => {
    await authorizeForAll(ctx, wording);
    throw error;
  });
  if (!isMishap(response.status) || (await ctx.listObservers()).length === 0) {
    await authorize(ctx, wording, read, response);
    return response;
  }
  // Nobody could be checked against it, and nobody is to be shut out for the service's bad minute.
  await authorizeForAll(ctx, wording);
  const wait = response.headers.get("retry-after");
  const kept = { "x-cos-body": "omitted", ...(wait && { "retry-after": wait }) };
  return new Response(null, { status: response.status, headers: kept });
}

/** Whether it can be the thing that was read, rather than a refusal or a sign-in page. */
function isAsBefore({ status, type }: Answer, past: Past): boolean {
  if (!past.succeeded || status >= 400) return !past.succeeded;
  if (past.status === undefined || past.status >= 300) return true;
  return !isRedirect(status) && (type === past.type || !isPage(type));
}

/** That both now fail, as when a page has gone, is no proof, except for one who had passed on it. */
async function judgePast(
  ctx: Context,
  verifier: Verifier,
  track: string,
): Promise<Verdict | "broken"> {
  const read: Past = JSON.parse(track);
  const askThem = () => ask(verifier.fetch, read);
  const own = await ask(ctx.fetch, read);
  if (!isMishap(own.status) && isAsBefore(own, read))
    return judge(own, askThem, () => ask(ctx.fetch, read));
  if (!verifier.passedBefore && read.succeeded)
    return isMishap(own.status) ? "later" : "uncheckable";

  // The gadget gets nothing new from it, so all that matters is that they have not lost it.
  const theirs = await askThem();
  const { status } = theirs;
  if (verifier.passedBefore && status >= 500 && status === own.status) return "broken";
  if (isMishap(status) && (status !== own.status || status === 401 || read.succeeded))
    return "later";
  if (!verifier.passedBefore) return status === own.status ? "yes" : "later";
  if (isAsBefore(theirs, read) || isGone(status)) return "yes";
  return status < 400 ? "later" : "no";
}

function refusal(verdict: Exclude<Verdict, "yes">, track: string): Refusal {
  const { url } = JSON.parse(track) as Read;
  const problems = {
    no: `They get another answer from ${url}.`,
    later: `${url} cannot be read now.`,
    uncheckable: `${url} has gone, or keeps changing.`,
  };
  return Object.assign(new Error(problems[verdict]), {
    track,
    uncheckable: verdict === "uncheckable",
    retryAt: verdict === "later" ? new Date() : undefined,
  });
}

/** A sample may have pages that are broken for everyone, so long as it has one that is not. */
export async function compareTracked(ctx: Context, verifier: Verifier): Promise<void> {
  const all = await ctx.listTracked();
  let broken = 0;
  await forEachAtOnce(all, READS_AT_ONCE, async (track) => {
    const verdict = await judgePast(ctx, verifier, track);
    if (verdict === "broken" && ++broken === all.length) throw refusal("later", track);
    if (verdict !== "yes" && verdict !== "broken") throw refusal(verdict, track);
  });
}
