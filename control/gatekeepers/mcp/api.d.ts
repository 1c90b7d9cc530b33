/** The chosen tools of one MCP server. `list_items` is also the method `listItems(args)`. */
export interface McpSession {
  /** All of them; or the one with this `name`; or those that have every word of `search`. */
  listTools(options?: { name?: string; search?: string }): Promise<McpToolInfo[]>;
  /** A read gives "ok". An action gives "pending", and later reads do not simulate it. */
  callTool(name: string, args?: Record<string, unknown>): Promise<McpCallResult>;
  getActionResult(actionId: number): Promise<McpCallResult>;
}

export interface McpToolInfo {
  name: string;
  title?: string;
  description?: string;
  /** "read" only if the server says so, and the person who bound it accepted that. */
  mode: "read" | "action";
  classifiedBy: "server-annotation" | "default";
  /** JSON Schema. */
  inputSchema?: unknown;
}

export type McpCallResult =
  | {
      status: "ok";
      content: McpContent[];
      /** The text blocks, joined by newlines. */
      text: string;
      structuredContent?: unknown;
      /** The tool ran, and reported a failure of its own. */
      isError?: boolean;
    }
  | { status: "pending"; actionId: number; message: string }
  | { status: "rejected" | "failed"; message: string };

export type McpContent =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name?: string; description?: string; mimeType?: string }
  | {
      type: "resource";
      resource: { uri: string; mimeType?: string; text?: string; blob?: string };
    };
