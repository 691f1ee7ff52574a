"""A user's program: says one thing to a LangGraph graph, and then to an Agents SDK agent."""

import asyncio
import sys
from typing import TypedDict
from uuid import uuid4

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from openai import AsyncOpenAI, OpenAI

from ianagents.integrations.langgraph import IanStore
from ianagents.integrations.openai_agents import IanSession

model_url, message = sys.argv[1:]
set_tracing_disabled(True)


class State(TypedDict):
    message: str
    reply: str


def answer(state: State, runtime: Runtime):
    known = runtime.store.search(("users", "ana"), query=state["message"])
    messages = [
        {"role": "system", "content": "\n".join(each.value["text"] for each in known)},
        {"role": "user", "content": state["message"]},
    ]
    completions = OpenAI(base_url=model_url, api_key="scripted").chat.completions
    return {"reply": completions.create(model="m", messages=messages).choices[0].message.content}


async def remember(state: State, runtime: Runtime):
    await runtime.store.aput(("users", "ana"), str(uuid4()), {"text": state["message"]})


async def main():
    graph = StateGraph(State).add_sequence([answer, remember]).add_edge(START, "answer")
    print((await graph.compile(store=IanStore("graph")).ainvoke({"message": message}))["reply"])

    model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=model_url, api_key="scripted"))
    run = await Runner.run(
        Agent("assistant", model=model), message, session=IanSession("ana", "chats")
    )
    print(run.final_output)


asyncio.run(main())
