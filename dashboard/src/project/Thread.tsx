import type { Part, TurnDetail } from "ianagents";
import { ArrowUp } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useChain } from "../chain/context";
import { messageOf } from "../format";
import { refresh } from "../loading";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Page";
import { Badge } from "../ui/text";

type Turn = Pick<TurnDetail, "message" | "reply"> & Partial<TurnDetail> & { status?: string };

interface Props {
  turns: Turn[];
  intro: string;
  /** Without it, the thread can only be read. */
  send?: (message: string, signal: AbortSignal) => AsyncIterable<Part>;
  onEarlier?: () => void;
  children?: ComponentChildren;
}

function advanced(turn: Turn, part: Part): Turn {
  if (part.event === "status") return { ...turn, status: part.text };
  if (part.event === "delta") return { ...turn, status: "", reply: `${turn.reply}${part.text}` };
  return part.event === "done" ? { ...turn, status: "" } : turn;
}

export function Thread({ turns, intro, send, onEarlier, children }: Props) {
  const [draft, setDraft] = useState("");
  const [error, setError] = useState<unknown>();
  // It is shown until the stored turns have it: that is, until their last one changes.
  const [latest, setLatest] = useState<{ turn: Turn; after?: string }>();
  const running = useRef<AbortController | null>(null);
  const lastStored = turns.at(-1)?.uuid;
  useEffect(() => () => running.current?.abort(), []);

  const submit = async () => {
    if (!send || running.current || !draft.trim()) return;
    running.current = new AbortController();
    let turn: Turn = { message: draft, reply: "", status: "Sending…" };
    setDraft("");
    setError(undefined);
    setLatest({ turn, after: lastStored });
    try {
      for await (const part of send(draft, running.current.signal)) {
        turn = advanced(turn, part);
        setLatest({ turn, after: lastStored });
      }
    } catch (failure) {
      setError(failure);
      setLatest(undefined);
      setDraft((typedSince) => typedSince || draft);
    }
    running.current = null;
    refresh();
  };

  const shown = latest && latest.after === lastStored ? [...turns, latest.turn] : turns;
  return (
    <div class="thread">
      {children}
      <div class="messages" role="log" aria-label="Messages" tabIndex={0}>
        <div class="stack">
          {onEarlier && <Button onClick={onEarlier}>Show earlier turns</Button>}
          {!shown.length && <p class="muted">{intro}</p>}
          {shown.map((turn) => (
            <Exchange key={turn.uuid ?? "latest"} turn={turn} />
          ))}
          {error ? <Notice tone="bad">{messageOf(error)}</Notice> : null}
        </div>
      </div>
      {send && (
        <div class="composer">
          <textarea
            aria-label="Message"
            placeholder="Write a message"
            rows={2}
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
              event.preventDefault();
              submit();
            }}
          />
          <Button look="primary" icon={ArrowUp} label="Send" onClick={submit} />
        </div>
      )}
    </div>
  );
}

function Exchange({ turn: { message, reply, status, generation, learning } }: { turn: Turn }) {
  const chain = useChain();
  return (
    <div class="turn">
      <p class="prose said">{message ?? "Erased"}</p>
      {reply && <p class="prose">{reply}</p>}
      <div class="meta">
        {status && <span class="live">{status}</span>}
        {generation ? (
          <a href={chain.href("changelog", { generation })}>Learned in generation {generation}</a>
        ) : null}
        {learning === "pending" && <Badge tone="warning">not learned yet</Badge>}
      </div>
    </div>
  );
}
