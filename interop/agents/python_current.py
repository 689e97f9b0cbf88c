"""Usage: python_current.py MODE PORT GRPC_PORT   An agent on the newest a2a-sdk, with all three bindings.

Modes: `plain` declares nothing optional; `full` declares everything, needs a token, and also speaks 0.3.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
import httpx
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCard, a2a_pb2_grpc
from google.protobuf.json_format import ParseDict
from shared import AUTHORIZATION, WORK_SECONDS, TokenGate, example_card
from starlette.applications import Starlette


class Clerk(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work(updater.new_agent_message([new_text_part("Looking it up.")]))
        await asyncio.sleep(WORK_SECONDS)
        await updater.add_artifact([new_text_part("High water is at noon.")])
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id or "", context.context_id or "").cancel()


class GrpcTokenGate(grpc.aio.ServerInterceptor):
    async def intercept_service(self, continuation: Callable[[Any], Awaitable[Any]], details: Any) -> Any:
        async def refuse(_request: bytes, context: Any) -> None:
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "A token is needed.")

        if dict(details.invocation_metadata).get("authorization") == AUTHORIZATION:
            return await continuation(details)
        return grpc.unary_unary_rpc_method_handler(refuse)


async def main(is_full: bool, port: int, grpc_port: int) -> None:
    grpc_server = grpc.aio.server(interceptors=[GrpcTokenGate()] if is_full else [])
    addresses = {
        "JSONRPC": f"http://127.0.0.1:{port}/rpc",
        "HTTP+JSON": f"http://127.0.0.1:{port}/rest",
        "GRPC": f"127.0.0.1:{grpc_server.add_insecure_port(f'127.0.0.1:{grpc_port}')}",
    }
    fields = example_card(is_full)
    fields["supportedInterfaces"] = [
        {"url": url, "protocolBinding": binding, "protocolVersion": version}
        for version in (["1.0", "0.3"] if is_full else ["1.0"])
        for binding, url in addresses.items()
    ]
    card = ParseDict(fields, AgentCard())
    configs = InMemoryPushNotificationConfigStore()
    handler = DefaultRequestHandler(
        Clerk(),
        InMemoryTaskStore(),
        card,
        push_config_store=configs if is_full else None,
        push_sender=BasePushNotificationSender(httpx.AsyncClient(trust_env=False), configs) if is_full else None,
        extended_agent_card=card if is_full else None,
    )
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), grpc_server)
    await grpc_server.start()
    routes = [
        *create_agent_card_routes(card),
        *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=is_full),
        *create_rest_routes(handler, enable_v0_3_compat=is_full, path_prefix="/rest"),
    ]
    app = Starlette(routes=routes)
    await uvicorn.Server(uvicorn.Config(TokenGate(app) if is_full else app, port=port, log_level="error")).serve()


asyncio.run(main(sys.argv[1] == "full", int(sys.argv[2]), int(sys.argv[3])))
