// Finds what a proxy in front has done to one of our files. Asked with "?cos-check", the module
// repeats each of its headers as Cos-Sent-NAME.

export const ASK_DOCTOR = "Whoever runs this server can learn more with cosctl doctor.";

/** Those that stop a frame. Browsers ignore X-Frame-Options, since our policies name ancestors. */
const BLOCKING = ["Content-Security-Policy", "Cross-Origin-Embedder-Policy"];

export const blame = (header: string): string =>
  `A proxy in front adds the header “${header}”. Whoever runs this server can mend that by leaving the header off these pages, which have strict policies of their own.`;

/** The cause and the remedy, or undefined if nothing is seen to be wrong. */
export async function whyUnusable(url: string, type: string): Promise<string | undefined> {
  const check = new URL("?cos-check", url);
  const reply = await fetch(check, { cache: "no-store", redirect: "manual" }).catch(() => {});
  // A server that is restarting is not set up wrongly.
  if (!reply || reply.status >= 500) return undefined;
  void reply.body?.cancel();
  const { headers, status, ok } = reply;
  const path = check.pathname;
  if (!ok || !headers.get("Content-Type")?.startsWith(type) || !headers.has("Cos-Address")) {
    const answer = status ? `status ${status}` : "a redirect";
    return `Something else answers for ${path}, with ${answer}: a login, a proxy in front, or another location in nginx. It has to pass that path on to cos_pass. ${ASK_DOCTOR}`;
  }
  for (const name of BLOCKING) {
    const sent = headers.get(`Cos-Sent-${name}`) ?? "";
    const added = headers
      .get(name)
      ?.replace(sent, "")
      .replace(/^[, ]+|[, ]+$/g, "");
    if (added) return blame(`${name}: ${added}`);
  }
  return undefined;
}
