import type { RecalledThought, ThoughtDetail, Why } from "ianagents";
import { Lightbulb } from "lucide-preact";
import type { Chain } from "../chain/context";
import { ago } from "../format";
import { here, useRoute } from "../routing";
import { Empty } from "../ui/Page";
import { Badge, Time, Type } from "../ui/text";

export type Listed = ThoughtDetail | RecalledThought;

export const PAGE_SIZE = 50;
const SIGNALS: Partial<Record<string, string>> = {
  context: "nearby turns",
  label: "tags",
  prior: "importance",
};

export function Standing({ thought }: { thought: ThoughtDetail }) {
  return (
    <>
      {thought.pinned && <Badge tone="good">pinned</Badge>}
      {thought.supersededBy && <Badge tone="warning">superseded</Badge>}
      {thought.archived && <Badge tone="warning">archived</Badge>}
      {thought.expiresAt && !thought.archived && (
        <Badge tone="warning">expires {ago(thought.expiresAt)}</Badge>
      )}
    </>
  );
}

export function ThoughtList(props: { thoughts: Listed[]; caption: string; isLive: boolean }) {
  return (
    <>
      <div class="meta">
        <span>{props.caption}</span>
        {props.isLive && (
          <Badge tone="good">
            <span class="live">Live</span>
          </Badge>
        )}
      </div>
      <ul class="rows">
        {props.thoughts.map((thought) => (
          <ThoughtRow key={thought.uuid} thought={thought} />
        ))}
      </ul>
    </>
  );
}

export function NoThoughts({ chain }: { chain: Chain }) {
  return (
    <Empty
      icon={Lightbulb}
      title="No thoughts yet"
      actions={
        <a class="button" href={chain.href("connect")}>
          Connect an agent
        </a>
      }
    >
      What your agents decide and learn will appear here as they save it.
    </Empty>
  );
}

function ThoughtRow({ thought }: { thought: Listed }) {
  const isOpen = useRoute().params.thought === thought.uuid;
  return (
    <li>
      <a class="row" href={here({ thought: thought.uuid })} aria-current={isOpen}>
        <p>{thought.content.slice(0, 1000)}</p>
        <div class="meta">
          <Type name={thought.thoughtType} />
          <span>{thought.agentName ?? thought.agentId}</span>
          {thought.tags.slice(0, 6).map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
          <Standing thought={thought} />
          <Time at={thought.occurredAt ?? thought.createdAt} />
        </div>
        {"why" in thought && <Reasons why={thought.why} />}
      </a>
    </li>
  );
}

function Reasons({ why }: { why: Why }) {
  const signals = Object.entries(why.signals).sort(([, one], [, other]) => other - one);
  return (
    <div class="meta why">
      {why.words.length > 0 && (
        <span>Matched {why.words.map((word) => `“${word}”`).join(", ")}</span>
      )}
      {why.via && <span>through an earlier version</span>}
      {signals.map(([name, added]) => (
        <span key={name} class="muted">
          {SIGNALS[name] ?? name} {added.toFixed(2)}
        </span>
      ))}
    </div>
  );
}
