// Usage: node javascript_sdk.js PORT [RECIPE]   The JavaScript SDK's card handler, with a card like its samples', over HTTPS.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { runInNewContext } from "node:vm";
import { agentCardHandler } from "@a2a-js/sdk/server/express";
import express from "express";

const [port, recipe = ""] = process.argv.slice(2);
const skill = { id: "greet", name: "Greet", description: "Says hello.", tags: ["greeting"] };

/** @type {import("@a2a-js/sdk").AgentCard} */
const card = {
  name: "Greeter",
  description: "Says hello.",
  version: "1.0.0",
  provider: undefined,
  documentationUrl: "",
  supportedInterfaces: [{ url: `https://127.0.0.1:${port}/`, protocolBinding: "JSONRPC", tenant: "", protocolVersion: "1.0" }],
  capabilities: { streaming: true, extensions: [] },
  securitySchemes: { bearer: { scheme: { $case: "httpAuthSecurityScheme", value: { description: "", scheme: "bearer", bearerFormat: "JWT" } } } },
  securityRequirements: [{ schemes: { bearer: { list: [] } } }],
  defaultInputModes: ["text"],
  defaultOutputModes: ["text"],
  skills: [{ ...skill, examples: [], inputModes: [], outputModes: [], securityRequirements: [] }],
  signatures: [],
};

const app = express();
runInNewContext(recipe, { app, express });
app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: async () => card }));
createServer({ cert: readFileSync("server.pem"), key: readFileSync("server.key") }, app).listen(Number(port), "127.0.0.1");
