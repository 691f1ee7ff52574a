import type { ChangeDetail, EventDetail } from "ianagents";
import { GitCompare } from "lucide-preact";
import { api } from "../api";
import { useChain } from "../chain/context";
import { count, moment, words } from "../format";
import { useLoad } from "../loading";
import { useOffset, useRoute } from "../routing";
import { SideBySide } from "../ui/Diff";
import { Empty, Loaded, Page, Section } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Pager } from "../ui/Table";
import { Badge, Facts, Hash, Time } from "../ui/text";

const TONES = { created: "good", updated: "warning", deleted: "bad" } as const;
// These hold UUIDs, and a relationship's title names its ends.
const UNREADABLE = ["from", "to"];

export function Changelog() {
  const generation = Number(useRoute().params.generation);
  return generation ? <Generation key={generation} generation={generation} /> : <Generations />;
}

function Generations() {
  const chain = useChain();
  const asked = { entry: useRoute().params.entry, offset: useOffset() };
  const list = useLoad(
    () => api.listChanges({ ...chain.project, ...asked }),
    [asked, chain.changes],
  );
  return (
    <Page
      title="Changelog"
      about={
        asked.entry ? "The changes to one entry." : "Every change that the memory has ever made."
      }
      actions={
        asked.entry && (
          <a class="button" href={chain.href("changelog")}>
            Show all
          </a>
        )
      }
    >
      <Loaded from={list}>
        {(page) => (
          <Rows
            items={page.changes}
            paging={page}
            idOf={(each) => each.generation}
            hrefOf={(generation) => chain.href("changelog", { generation })}
            empty={
              <Empty icon={GitCompare} title="No changes yet">
                Add an entry in <a href={chain.href("graph")}>the memory graph</a>, and its history
                starts here.
              </Empty>
            }
          >
            {({ generation, preview, size, chainHash, committedAt, turn }) => (
              <>
                <p>{preview.map(({ title }) => title ?? "Erased").join(" · ")}</p>
                <div class="meta">
                  <strong>Generation {generation}</strong>
                  <span>{count(size, "change")}</span>
                  {turn && <Badge>learned</Badge>}
                  <Hash of={chainHash.slice(0, 12)} />
                  <Time at={committedAt} />
                </div>
              </>
            )}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}

function Generation({ generation }: { generation: number }) {
  const chain = useChain();
  const offset = useOffset();
  const loaded = useLoad(
    () => api.getGeneration({ ...chain.project, generation, offset }),
    [offset],
  );
  const conversation = loaded.data?.conversation;
  return (
    <Page
      title={`Generation ${generation}`}
      about={
        loaded.data && `${count(loaded.data.size, "change")}, ${moment(loaded.data.committedAt)}`
      }
      actions={
        <>
          {conversation && (
            <a class="button" href={chain.href("conversations", { conversation })}>
              Open the conversation
            </a>
          )}
          <a class="button" href={chain.href("graph", { generation })}>
            See the graph then
          </a>
        </>
      }
    >
      <Loaded from={loaded}>
        {(detail) => (
          <>
            {detail.changes.map((change) => (
              <Change key={change.uuid} change={change} />
            ))}
            <Pager offset={offset} limit={detail.limit} total={detail.size} />
            <HashLine {...detail} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Change({ change }: { change: ChangeDetail }) {
  const fields = change.fields
    .filter(({ field }) => !UNREADABLE.includes(field))
    .map(({ field, diff }) => [words(field), <SideBySide key={field} spans={diff} />]);
  const sides = (
    <div class="sides muted">
      <span>Before</span>
      <span>After</span>
    </div>
  );
  return (
    <article class="card">
      <div class="heading">
        <h2>{change.title ?? "Erased"}</h2>
        <Badge tone={TONES[change.action]}>
          {change.kind} {change.action}
        </Badge>
      </div>
      {fields.length > 0 && <Facts of={{ Field: sides, ...Object.fromEntries(fields) }} />}
    </article>
  );
}

export function HashLine(hashes: Pick<EventDetail, "prevHash" | "contentHash" | "chainHash">) {
  return (
    <Section title="Integrity" about="Each hash covers the one before it.">
      <Facts
        of={{
          Previous: <Hash of={hashes.prevHash} />,
          Content: <Hash of={hashes.contentHash} />,
          Chain: <Hash of={hashes.chainHash} />,
        }}
      />
    </Section>
  );
}
