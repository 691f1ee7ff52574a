import { ClipboardCheck } from "lucide-preact";
import { api } from "../api";
import { count, moment, words } from "../format";
import { useLoad } from "../loading";
import { here, useOffset, useRoute } from "../routing";
import { Empty, Loaded, Notice, Page } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Pager } from "../ui/Table";
import { Badge, Facts, Hash, Time } from "../ui/text";
import { useChain } from "./context";

const TONES = { completed: "good", failed: "bad", stopped: "warning" } as const;

export function Audit() {
  const { session } = useRoute().params;
  return session ? <Session key={session} id={session} /> : <Sessions />;
}

function Sessions() {
  const chain = useChain();
  const offset = useOffset();
  const list = useLoad(
    () => api.listAuditSessions({ ...chain.at, offset }),
    [offset, chain.changes],
  );
  return (
    <Page
      title="Audit"
      about="What agents did, step by step, in a record that shows any tampering."
    >
      <Loaded from={list}>
        {(page) => (
          <Rows
            items={page.sessions}
            paging={page}
            idOf={(each) => each.sessionId}
            hrefOf={(session) => chain.href("audit", { session })}
            empty={
              <Empty icon={ClipboardCheck} title="No audit sessions yet">
                Give an agent a connector with the <code>claude_cowork</code> tools, and it records
                each task here.
              </Empty>
            }
          >
            {(each) => (
              <>
                <strong>{each.task ?? "Erased"}</strong>
                {each.summary && <p>{each.summary}</p>}
                <div class="meta">
                  <Badge tone={each.outcome ? TONES[each.outcome] : undefined}>
                    {each.outcome ?? each.status}
                  </Badge>
                  <span>{each.agentId}</span>
                  <span>{count(each.actionCount, "action")}</span>
                  <Time at={each.startedAt} />
                </div>
              </>
            )}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}

function Session({ id }: { id: string }) {
  const chain = useChain();
  const offset = useOffset();
  const at = { ...chain.at, sessionId: id };
  const verdict = useLoad(() => api.verifyAuditSession(at));
  const steps = useLoad(() => api.timeline({ ...at, offset, limit: 100 }), [offset, chain.changes]);
  return (
    <Page title="Audit session" about={id}>
      <Loaded from={verdict}>
        {({ verified, problems, actionCount, erased, sessionHash }) => (
          <>
            <Notice tone={verified ? "good" : "bad"}>
              {verified
                ? "The record of this session is intact."
                : `This record was tampered with: ${problems.map(({ issue }) => words(issue)).join(", ")}.`}
            </Notice>
            <Facts
              of={{
                Actions: actionCount,
                Erased: erased || null,
                "Session hash": <Hash of={sessionHash} />,
              }}
            />
          </>
        )}
      </Loaded>
      <Loaded from={steps}>
        {(page) => (
          <>
            <ol class="timeline">
              {page.groups
                .flatMap((group) => group.thoughts)
                .map((step) => (
                  <li key={step.uuid}>
                    <div class="meta">
                      <a href={here({ thought: step.uuid })}>{step.thoughtType}</a>
                      <span>{moment(step.createdAt)}</span>
                    </div>
                    <p class="prose">{step.content}</p>
                  </li>
                ))}
            </ol>
            <Pager {...page} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
