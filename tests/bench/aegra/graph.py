"""Aegra's side of the work: a turn with no model in it, one that reads the paced model, and an interrupt."""

import os

from langchain_openai import ChatOpenAI
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

URL = os.environ["PACED_MODEL_URL"]
MODEL = URL and ChatOpenAI(base_url=URL, model="paced", api_key="none", streaming=True)


async def answer(_: MessagesState) -> MessagesState:
    blocks = [f"(({number})) ".ljust(300, "x") for number in range(20)]
    for block in blocks:
        get_stream_writer()({"text": block})
    return {"messages": [("assistant", "\n\n".join(blocks))]}


async def relay(state: MessagesState) -> MessagesState:
    return {"messages": [await MODEL.ainvoke(state["messages"])]}


async def consult(_: MessagesState) -> MessagesState:
    return {"messages": [("assistant", f"The answer was {interrupt('Deploy?')}")]}


def graph(node):
    return (
        StateGraph(MessagesState)
        .add_node("only", node)
        .add_edge(START, "only")
        .compile()
    )


chat = graph(answer)
paced = graph(relay)
ask = graph(consult)
