"""A stock LangGraph agent that asks before it sends mail. See docs/guides/ag-ui.md."""

import json
import os
from pathlib import Path

from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import SecretStr

OUTBOX = Path("outbox.jsonl")


def send_mail(to: str, text: str) -> str:
    """Send an e-mail."""
    with OUTBOX.open("a") as outbox:
        print(json.dumps({"to": to, "text": text}), file=outbox)
    return f"Sent to {to}."


model = ChatOpenAI(
    base_url=os.environ["MODEL_URL"],
    model=os.environ["MODEL"],
    api_key=SecretStr(os.environ.get("MODEL_API_KEY", "none")),
)
graph = create_agent(
    model,
    tools=[send_mail],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"send_mail": True})],
    # An open approval lives here. Use a database's checkpointer to let it outlast this process.
    checkpointer=InMemorySaver(),
)

app = FastAPI()
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="mailer", graph=graph), "/")
