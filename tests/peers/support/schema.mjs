// The ACP schema that comes with the official SDK. Its union of all messages lets any extension pass, so each message
// is checked against the definition for its own method.

import Ajv from "ajv/dist/2020.js";
import schema from "@agentclientprotocol/sdk/schema/v1/schema.json" with { type: "json" };

const ajv = new Ajv({ strict: false, validateFormats: false, discriminator: false }).addSchema(
  { $defs: schema.$defs },
  "acp",
);

function definitionFor(method, ending) {
  return Object.keys(schema.$defs).find((name) => name.endsWith(ending) && schema.$defs[name]["x-method"] === method);
}

/** `answered` is the method of the request that a response is for. */
export function violation(message, answered) {
  let [name, body] = [definitionFor(answered, "Response"), message.result];
  if (message.error) [name, body] = ["Error", message.error];
  if (message.method) {
    [name, body] = [definitionFor(message.method, "id" in message ? "Request" : "Notification"), message.params];
  }
  if (message.jsonrpc !== "2.0" || !name) return `no message of the protocol: ${JSON.stringify(message)}`;
  return ajv.validate(`acp#/$defs/${name}`, body)
    ? undefined
    : `no ${name}: ${JSON.stringify(body)}: ${ajv.errorsText()}`;
}
