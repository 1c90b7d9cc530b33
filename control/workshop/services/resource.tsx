// The fields of a form that names a resource by its address.

import type { VNode } from "preact";
import { href } from "../app/router.ts";
import type { BindOptions } from "../app/server.ts";
import { Input, Select } from "../ui/field.tsx";
import { accountName, gatekeeperOf, type Services, serviceName, useServices } from "./services.ts";

function waysThrough(services: Services): [string, BindOptions][] {
  const accounts = services.accounts.filter(
    (account) => account.method !== "none" && gatekeeperOf(services, account),
  );
  return [
    ...accounts.map((account): [string, BindOptions] => [
      accountName(services, account),
      { account: account.id, gatekeeper: account.gatekeeper },
    ]),
    ...services.gatekeepers
      .filter(({ signIn }) => signIn !== "required")
      .map(({ name, title }): [string, BindOptions] => [title, { gatekeeper: name }]),
  ];
}

/** `url` and `gatekeeper` are what somebody has proposed. */
export function ResourceFields({ url, gatekeeper }: { url?: string; gatekeeper?: string }): VNode {
  const services = useServices().value;
  const proposed = gatekeeper && (services ? serviceName(services, { gatekeeper }) : gatekeeper);
  const ways: [string, BindOptions][] = [
    [proposed ? `${proposed}, as asked` : "Whichever service has this address", {}],
    ...(services ? waysThrough(services) : []),
  ];
  const help = (
    <>
      If the service needs a sign-in,{" "}
      <a href={href("/connectors")} target="_blank" rel="noopener">
        connect an account
      </a>{" "}
      first.
    </>
  );
  return (
    <>
      <Input
        label="Address"
        name="url"
        required
        autofocus={!url}
        inputMode="url"
        placeholder="https://"
        defaultValue={url}
      />
      <Select label="Through" name="through" help={help}>
        {ways.map(([label, options]) => (
          <option key={JSON.stringify(options)} value={JSON.stringify(options)}>
            {label}
          </option>
        ))}
      </Select>
    </>
  );
}

export function resourceOf(field: (name: string) => string): BindOptions & { url: string } {
  return { ...(JSON.parse(field("through")) as BindOptions), url: field("url").trim() };
}
