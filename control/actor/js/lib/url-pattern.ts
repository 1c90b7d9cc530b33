import { URLPattern } from "urlpattern-polyfill/urlpattern";
import { nameClasses } from "./web/idl.ts";

export { URLPattern };

nameClasses({ URLPattern });
