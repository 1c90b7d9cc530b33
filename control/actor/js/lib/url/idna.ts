/** Takes the place of the package "tr46" in whatwg-url, whose tables are large and are in ICU too. */
import type * as Unicode from "native:unicode";

export function toASCII(domain: string): string | null {
  if (!/[^\0-\x7f]|(^|\.)xn--/i.test(domain)) return domain.toLowerCase();
  return (require("native:unicode") as typeof Unicode).domainToAscii(domain) ?? null;
}
