/** The classes of the Fetch Standard, as workerd has them. `fetch()` is in "lib:unavailable". */
import { Body, contentOf } from "./fetch/body.ts";
import { FormData } from "./fetch/form-data.ts";
import { Headers } from "./fetch/headers.ts";
import { Request } from "./fetch/request.ts";
import { Response } from "./fetch/response.ts";
import { nameClasses } from "./web/idl.ts";

export { Body, contentOf, FormData, Headers, Request, Response };

nameClasses({ Body, FormData, Headers, Request, Response });
