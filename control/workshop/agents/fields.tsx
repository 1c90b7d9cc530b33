import type { VNode } from "preact";
import type { SharedRole } from "../app/server.ts";
import { Select } from "../ui/field.tsx";

export function RoleField({ role = "use" }: { role?: SharedRole }): VNode {
  return (
    <Select
      label="The agent may"
      name="role"
      help="Either way, it can see all that the gadget shows you."
    >
      <option value="use" selected={role === "use"}>
        Use it
      </option>
      <option value="build" selected={role === "build"}>
        Use it, and change its code
      </option>
    </Select>
  );
}
