// Usage: node javascript.js MODE PORT GRPC_PORT   An agent on @a2a-js/sdk, with all three bindings.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryPushNotificationStore, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, restHandler } from "@a2a-js/sdk/server/express";
import { A2AService, grpcService } from "@a2a-js/sdk/server/grpc";
import grpc from "@grpc/grpc-js";
import express from "express";

const isFull = process.argv[2] === "full";
const [port, grpcPort] = process.argv.slice(3).map(Number);

const example = JSON.parse(readFileSync(new URL("../../testvectors/example/unsigned-card.json", import.meta.url), "utf8"));
const addresses = { JSONRPC: `http://127.0.0.1:${port}/rpc`, "HTTP+JSON": `http://127.0.0.1:${port}/rest`, GRPC: `127.0.0.1:${grpcPort}` };
const card = AgentCard.fromJSON({
  ...example,
  securitySchemes: {},
  securityRequirements: [],
  capabilities: { streaming: isFull, pushNotifications: isFull },
  supportedInterfaces: Object.entries(addresses).map(([protocolBinding, url]) => ({ url, protocolBinding, protocolVersion: "1.0" })),
});

/** The context of each task that is still running. @type {Map<string, string>} */
const running = new Map();

/** @param {string} taskId @param {string} state */
const statusUpdate = (taskId, state) =>
  AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId: running.get(taskId), status: { state } }));

/** @type {import("@a2a-js/sdk/server").AgentExecutor} */
const clerk = {
  async execute({ taskId, contextId, userMessage }, bus) {
    running.set(taskId, contextId);
    const task = Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } });
    bus.publish(AgentEvent.task({ ...task, history: [userMessage] }));
    bus.publish(statusUpdate(taskId, "TASK_STATE_WORKING"));
    await sleep(600);
    if (!running.has(taskId)) return;
    const artifact = { artifactId: "answer", parts: [{ text: "High water is at noon." }] };
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
    bus.publish(statusUpdate(taskId, "TASK_STATE_COMPLETED"));
  },
  async cancelTask(taskId, bus) {
    bus.publish(statusUpdate(taskId, "TASK_STATE_CANCELED"));
    running.delete(taskId);
  },
};

// The TCK registers webhooks on hosts that are not ours.
const fetchAnywhere = globalThis.fetch;
globalThis.fetch = async (/** @type {string | URL | Request} */ url, /** @type {RequestInit=} */ init) =>
  ["127.0.0.1", "localhost"].includes(new URL(new Request(url).url).hostname) ? fetchAnywhere(url, init) : new Response();

const push = isFull ? new InMemoryPushNotificationStore() : undefined;
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), clerk, undefined, push);
const options = { requestHandler, userBuilder: async () => ({ isAuthenticated: false, userName: "" }) };

const grpcServer = new grpc.Server();
grpcServer.addService(A2AService, grpcService(options));
grpcServer.bindAsync(addresses.GRPC, grpc.ServerCredentials.createInsecure(), () => {
  express()
    .get("/.well-known/agent-card.json", (_request, response) => void response.json(card))
    .use("/rpc", jsonRpcHandler(options))
    .use("/rest", restHandler(options))
    .listen(port, "127.0.0.1");
});
