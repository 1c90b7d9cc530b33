// Resolves a gadget's URL against the prefix. cosd checks it again; this is for a clear, early
// error, and so that one resource has one spelling in descriptions and in the simulation.

const URL_MAX = 8192;

const byteOf = (escaped: string): string => String.fromCharCode(parseInt(escaped.slice(1), 16));

/** Spells a path as cosd does. */
function normalize(path: string): string {
  return path.replace(/%[0-9a-f]{2}|[^\w\-.~!$&'()*+,;=:@[\]/]/gi, (found) => {
    if (found.length === 1) return encodeURIComponent(found);
    return /[\w\-.~]/.test(byteOf(found)) ? byteOf(found) : found.toUpperCase();
  });
}

/** The URL parser has resolved the plain ones. A server may decode further than it does. */
function hidesDotSegment(path: string): boolean {
  for (let text = path, before = ""; text !== before; ) {
    if (/[/\\]\.\.? *([/\\;?#]|$)/.test(text)) return true;
    [before, text] = [text, text.replace(/%[0-9a-f]{2}/gi, byteOf)];
  }
  return false;
}

/** `from` is the URL that redirected to `reference`, if one did. */
export function resolve(prefix: string, reference: string, from?: string): string {
  const folder = prefix.endsWith("/") ? prefix : `${prefix}/`;
  const subject = from ? "The server redirected to a URL that" : "The URL";
  const refuse = (problem: string): TypeError => new TypeError(`${subject} ${problem}.`);
  if (reference.length > URL_MAX) throw refuse(`is longer than ${URL_MAX} characters`);

  const url = URL.parse(reference, from ?? (/^([?#]|$)/.test(reference) ? prefix : folder));
  if (!url) throw refuse("is malformed");
  if (url.username || url.password) throw refuse("holds a user name or password");
  const plain = `${url.protocol}//${url.host}${normalize(url.pathname)}`;
  if (plain !== prefix && !plain.startsWith(folder)) {
    throw refuse(`is outside this binding's prefix, ${prefix}`);
  }
  if (hidesDotSegment(url.pathname)) {
    throw refuse(`hides a "." or ".." segment, which could lead outside this binding's prefix`);
  }
  return plain + url.search;
}
