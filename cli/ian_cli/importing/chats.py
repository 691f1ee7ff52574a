"""A conversation from an export of ChatGPT or Claude: a thought for each message."""

from typing import Any

from ian_cli.importing.records import Items, LeftOut, Record, Unreadable

# Below the default, so that years of chat do not crowd decisions out of a context.
_IMPORTANCE = 0.3
_MALFORMED = (AttributeError, KeyError, TypeError)
_NO_TEXT = LeftOut("messages without text, such as images")


def read_chatgpt(place: str, conversation: dict[str, Any]) -> Items:
    try:
        messages = _branch(conversation["mapping"], conversation.get("current_node"))
    except _MALFORMED:
        yield Unreadable(place, "its messages do not lead back from current_node")
        return
    session = conversation.get("conversation_id") or conversation.get("id")
    for number, message in enumerate(messages, 1):
        here = f"{place}, message {number}"
        try:
            role, parts = message["author"]["role"], message["content"].get("parts") or []
            texts = [part if isinstance(part, str) else part.get("text") for part in parts]
            text = "\n".join(filter(None, texts))
            is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        except _MALFORMED:
            yield Unreadable(here, "it has no author, or its content is of an unknown form")
            continue
        is_for_tool = message.get("recipient") not in (None, "all")
        if role not in ("user", "assistant") or is_hidden or is_for_tool:
            yield LeftOut("system and tool messages")
        else:
            time = message.get("create_time") or conversation.get("create_time")
            yield _said(here, "user" if role == "user" else "chatgpt", text, time, session)


def _branch(nodes: dict[str, Any], last: str | None) -> list[Any]:
    """Editing or regenerating a message forks the tree. This is the branch that was kept."""
    if not last and nodes:
        last = max(
            reversed(nodes), key=lambda n: (nodes[n].get("message") or {}).get("create_time") or 0
        )
    unvisited, messages = dict(nodes), []
    while last:
        node = unvisited.pop(last)
        if node.get("message"):
            messages.append(node["message"])
        last = node.get("parent")
    return messages[::-1]


def read_claude(place: str, conversation: dict[str, Any]) -> Items:
    for number, message in enumerate(conversation["chat_messages"], 1):
        here = f"{place}, message {number}"
        try:
            speaker = {"human": "user", "assistant": "claude"}[message["sender"]]
            # Where there are blocks, `text` also holds thinking and stand-ins for tool calls.
            blocks = message.get("content") or [{"type": "text", "text": message.get("text") or ""}]
            text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        except _MALFORMED:
            yield Unreadable(here, "it has no sender, or its content is of an unknown form")
            continue
        time = message.get("created_at") or conversation.get("created_at")
        yield _said(here, speaker, text, time, conversation.get("uuid"))


def _said(place: str, speaker: str, text: str, time: Any, session: Any) -> Record | LeftOut:
    fields = {"agent": speaker, "content": text, "created": time, "session": session}
    constant = {"type": "Transcript", "importance": _IMPORTANCE}
    return Record(place, fields | constant) if text.strip() else _NO_TEXT
