import type { ConversationDetail } from "ianagents";
import { MessageCircleQuestion, MessageSquare, Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { type Chain, useChain } from "../chain/context";
import { count } from "../format";
import { useLoad } from "../loading";
import { go, useOffset, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { ask, confirm } from "../ui/dialogs";
import { Choice, Field } from "../ui/Form";
import { Failure, Loaded, Page } from "../ui/Page";
import { Pager } from "../ui/Table";
import { change } from "../ui/toasts";
import { Thread } from "./Thread";

const SETTINGS = [
  ["full", "Memory: full"],
  ["read_only", "Memory: read-only"],
  ["none", "Memory: none"],
] as const;
type Setting = ConversationDetail["memory"];

function start(chain: Chain) {
  ask({
    title: "New conversation",
    fields: (
      <>
        <Field name="title" label="Title" required />
        <Field
          name="memory"
          label="Project memory"
          options={SETTINGS}
          hint="With full, the memory learns from each turn."
        />
      </>
    ),
    submit: "Start",
    onSubmit: async (entered) => {
      const settings = { title: entered("title"), memory: entered<Setting>("memory") };
      const { uuid } = await api.startConversation({ ...chain.project, ...settings });
      go(chain.href("conversations", { conversation: uuid }));
    },
  });
}

export function Conversations() {
  const chain = useChain();
  const { conversation } = useRoute().params;
  const offset = useOffset();
  const list = useLoad(
    () => api.listConversations({ ...chain.project, offset, limit: 50 }),
    [offset],
  );
  return (
    <Page
      title="Conversations"
      about="Talk with the memory. It reads, learns, and then replies."
      fills
      actions={
        chain.canWrite && (
          <Button look="primary" icon={Plus} onClick={() => start(chain)}>
            New conversation
          </Button>
        )
      }
    >
      <Failure error={list.error} />
      <div class="chat">
        <nav aria-label="Conversations">
          <a
            class="nav-item"
            href={chain.href("conversations")}
            aria-current={!conversation && "page"}
          >
            <MessageCircleQuestion size={15} />
            <span>Ask a question</span>
          </a>
          {list.data?.conversations.map(({ uuid, title }) => (
            <a
              key={uuid}
              class="nav-item"
              href={chain.href("conversations", { conversation: uuid, offset: offset || null })}
              aria-current={uuid === conversation && "page"}
            >
              <MessageSquare size={15} />
              <span>{title || "Untitled"}</span>
            </a>
          ))}
          {list.data && <Pager {...list.data} />}
        </nav>
        {conversation ? (
          <Conversation key={conversation} uuid={conversation} />
        ) : (
          <Thread
            turns={[]}
            intro="Ask one question of the memory. Nothing is written back, and nothing is kept."
            send={(question, signal) =>
              api.askMemoryStream({ ...chain.project, question }, { signal })
            }
          />
        )}
      </div>
    </Page>
  );
}

function Conversation({ uuid }: { uuid: string }) {
  const chain = useChain();
  const at = { ...chain.project, uuid };
  const [pages, setPages] = useState(1);
  const loaded = useLoad(async () => {
    let whole = await api.getConversation(at);
    for (let page = 1; page < pages && whole.hasEarlier; page++) {
      const earlier = await api.getConversation({ ...at, before: whole.turns[0]?.id });
      whole = { ...earlier, turns: [...earlier.turns, ...whole.turns] };
    }
    return whole;
  }, [pages]);
  const send = (message: string, signal: AbortSignal) =>
    api.takeTurnStream({ ...at, message }, { signal });
  return (
    <Loaded from={loaded}>
      {(conversation) => (
        <Thread
          turns={conversation.turns}
          intro="Tell it about the people, places and things of this project, or correct what it knows."
          send={chain.canWrite ? send : undefined}
          onEarlier={conversation.hasEarlier ? () => setPages(pages + 1) : undefined}
        >
          <Controls conversation={conversation} />
        </Thread>
      )}
    </Loaded>
  );
}

function Controls({
  conversation: { uuid, title, memory, unlearned },
}: {
  conversation: ConversationDetail;
}) {
  const chain = useChain();
  const at = { ...chain.project, uuid };
  const rename = () =>
    ask({
      title: "Rename",
      fields: <Field name="title" label="Title" initial={title} required />,
      submit: "Rename",
      onSubmit: (entered) => api.updateConversation({ ...at, title: entered("title") }),
    });
  const remove = () =>
    confirm(
      "Delete this conversation?",
      "What it taught stays in the memory.",
      "Delete",
      async () => {
        await api.deleteConversation(at);
        go(chain.href("conversations"));
      },
    );
  return (
    <div class="heading">
      <h2>{title || "Untitled"}</h2>
      <div class="actions">
        {chain.canWrite && unlearned > 0 && memory === "full" && (
          <Button onClick={() => change(api.catchUpConversation(at), "Tried again")}>
            Catch up on {count(unlearned, "turn")}
          </Button>
        )}
        <Choice
          label="Project memory"
          value={memory}
          options={SETTINGS}
          disabled={!chain.canWrite}
          onChange={(memory) => change(api.updateConversation({ ...at, memory }), "Saved")}
        />
        {chain.canWrite && (
          <>
            <Button look="quiet" icon={Pencil} label="Rename" onClick={rename} />
            <Button look="quiet" icon={Trash2} label="Delete conversation" onClick={remove} />
          </>
        )}
      </div>
    </div>
  );
}
