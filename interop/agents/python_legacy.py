"""Usage: python_legacy.py MODE PORT   An agent on a2a-sdk 0.3, over JSON-RPC and HTTP+JSON."""

import asyncio
import sys

import httpx
import uvicorn
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCard, Part, TextPart
from a2a.utils import new_task
from shared import WORK_SECONDS, TokenGate, example_card


class Clerk(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        task = new_task(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        await asyncio.sleep(WORK_SECONDS)
        await updater.add_artifact([Part(root=TextPart(text="High water is at noon."))])
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id or "", context.context_id or "").cancel()


def main(is_full: bool, port: int) -> None:
    fields = example_card(is_full) | {
        "url": f"http://127.0.0.1:{port}/",
        "additionalInterfaces": [{"url": f"http://127.0.0.1:{port}/rest", "transport": "HTTP+JSON"}],
        "supportsAuthenticatedExtendedCard": is_full,
    }
    if is_full:
        fields |= {"securitySchemes": {"main": {"type": "http", "scheme": "bearer"}}, "security": [{"main": []}]}
    card = AgentCard.model_validate(fields)
    store = InMemoryPushNotificationConfigStore() if is_full else None
    sender = store and BasePushNotificationSender(httpx.AsyncClient(trust_env=False), store)
    handler = DefaultRequestHandler(Clerk(), InMemoryTaskStore(), push_config_store=store, push_sender=sender)
    extended = card if is_full else None
    app = A2AStarletteApplication(card, handler, extended_agent_card=extended).build()
    app.mount("/rest", A2ARESTFastAPIApplication(card, handler, extended_agent_card=extended).build())
    uvicorn.run(TokenGate(app) if is_full else app, port=port, log_level="critical")


main(sys.argv[1] == "full", int(sys.argv[2]))
