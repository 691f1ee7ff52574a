import type { ThoughtDetail } from "ianagents";
import { Archive, Clock, Pencil, Pin, ShieldCheck, Trash2, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { useChain } from "../chain/context";
import { ThoughtProof } from "../chain/proofs";
import { moment, words } from "../format";
import { useLoad } from "../loading";
import { here } from "../routing";
import { Button } from "../ui/Button";
import { Marked, useWordDiff } from "../ui/Diff";
import { Loaded, Section } from "../ui/Page";
import { Panel } from "../ui/Panel";
import { Facts, Hash, Json, Type } from "../ui/text";
import { change } from "../ui/toasts";
import { compose, erase, pin, setExpiry } from "./editing";
import { Standing } from "./ThoughtList";

interface Props {
  thought: ThoughtDetail;
}

export function ThoughtPanel({ uuid }: { uuid: string }) {
  const chain = useChain();
  const loaded = useLoad(() => api.getThought({ ...chain.at, uuid }), [uuid, chain.changes]);
  return (
    <Panel title="Thought" param="thought">
      <Loaded from={loaded}>{(thought) => <Thought key={thought.uuid} thought={thought} />}</Loaded>
    </Panel>
  );
}

function Thought({ thought }: Props) {
  const [isProving, setProving] = useState(false);
  return (
    <>
      <div class="meta">
        <Type name={thought.thoughtType} />
        <Standing thought={thought} />
      </div>
      <p class="prose lead">{thought.content}</p>
      <Actions thought={thought} />
      <Facts
        of={{
          Agent: thought.agentId,
          Saved: moment(thought.createdAt),
          Happened: thought.occurredAt && moment(thought.occurredAt),
          Expires: thought.expiresAt && moment(thought.expiresAt),
          "Pinned for": thought.pinReason,
          Importance: thought.importance,
          Confidence: thought.confidence,
          Tags: thought.tags.join(", "),
          Concepts: thought.concepts.join(", "),
          Session: thought.sessionId,
          "Signed with": thought.signatureVerified && thought.signingKeyId,
          Links:
            thought.refs.length > 0 &&
            thought.refs.map(({ uuid, relation }) => (
              <div key={uuid + relation}>
                <a href={here({ thought: uuid })}>
                  {words(relation)} …{uuid.slice(-6)}
                </a>
              </div>
            )),
          UUID: <Hash of={thought.uuid} />,
        }}
      />
      {thought.details && <Json of={thought.details} />}
      {(thought.supersedes || thought.supersededBy) && <History thought={thought} />}
      <Section
        title="Proof"
        actions={
          !isProving && (
            <Button icon={ShieldCheck} onClick={() => setProving(true)}>
              Check proof
            </Button>
          )
        }
      >
        {isProving && <ThoughtProof thought={thought} />}
        <Facts
          of={{
            "Content hash": <Hash of={thought.contentHash} />,
            "Chain hash": <Hash of={thought.chainHash} />,
          }}
        />
      </Section>
    </>
  );
}

function Actions({ thought }: Props) {
  const chain = useChain();
  const { uuid, pinned, archived, supersededBy } = thought;
  const at = { ...chain.at, uuid };
  return (
    <div class="actions">
      {chain.canWrite && (
        <>
          {supersededBy ? (
            <Button icon={Undo2} onClick={() => change(api.unsupersede(at), "Live again")}>
              Reinstate
            </Button>
          ) : (
            <Button icon={Pencil} onClick={() => compose(chain, thought)}>
              Supersede
            </Button>
          )}
          <Button
            icon={Pin}
            onClick={() => (pinned ? change(api.unpin(at), "Unpinned") : pin(chain, uuid))}
          >
            {pinned ? "Unpin" : "Pin"}
          </Button>
          <Button
            icon={Archive}
            onClick={() =>
              archived ? change(api.unarchive(at), "Restored") : change(api.archive(at), "Archived")
            }
          >
            {archived ? "Unarchive" : "Archive"}
          </Button>
          <Button icon={Clock} label="Set an expiry" onClick={() => setExpiry(chain, uuid)} />
        </>
      )}
      {chain.canManage && (
        <Button icon={Trash2} look="danger" label="Erase" onClick={() => erase(chain, uuid)} />
      )}
    </div>
  );
}

function History({ thought: { uuid } }: Props) {
  const chain = useChain();
  const history = useLoad(() => api.versions({ ...chain.at, uuid, limit: 20 }), [chain.changes]);
  return (
    <Section title="Versions">
      <Loaded from={history}>
        {({ head, versions, total }) => (
          <>
            <ol class="timeline">
              {(head ? [head, ...versions] : versions).map((version, place, all) => (
                <Version key={version.uuid} thought={version} before={all[place + 1]} />
              ))}
            </ol>
            {total > versions.length && <small>And {total - versions.length} before these.</small>}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Version({ thought, before = thought }: Props & { before?: ThoughtDetail }) {
  return (
    <li>
      <div class="meta">
        <a href={here({ thought: thought.uuid })}>{moment(thought.createdAt)}</a>
        <span>{thought.agentId}</span>
      </div>
      <Marked spans={useWordDiff(before.content, thought.content)} />
    </li>
  );
}
