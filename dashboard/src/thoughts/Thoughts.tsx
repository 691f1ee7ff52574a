import type { RecalledThought, ThoughtDetail } from "ianagents";
import { Lightbulb, ListFilter, Plus, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { type Chain, useChain } from "../chain/context";
import { count } from "../format";
import { useLoad } from "../loading";
import { refine, useOffset, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { SearchBox, Tabs } from "../ui/Form";
import { Empty, Loaded, Notice, Page } from "../ui/Page";
import { Pager } from "../ui/Table";
import { Badge } from "../ui/text";
import { compose } from "./editing";
import { FilterBar, useFilters } from "./filters";
import { ThoughtRow } from "./ThoughtRow";

const limit = 50;

interface Results {
  thoughts: (ThoughtDetail | RecalledThought)[];
  total: number;
  notice?: string | null;
}

export function Thoughts() {
  const chain = useChain();
  const { q = "", mode = "recall" } = useRoute().params;
  const { filters, isFiltered } = useFilters();
  const [showsFilters, setShowsFilters] = useState(isFiltered);
  const offset = useOffset();
  const text = q.trim();
  const isRecall = Boolean(text) && mode === "recall";
  const isLive = !text && !offset;
  const results = useLoad(async (): Promise<Results> => {
    const asked = { ...chain.at, ...filters, limit };
    if (!isRecall) return api.search({ ...asked, text, textMatch: "all", offset });
    const { thoughts, notice } = await api.recall({ ...asked, query: text, limit: 25 });
    return { thoughts, notice, total: thoughts.length };
  }, [text, isRecall, filters, offset, isLive && chain.changes]);
  return (
    <Page
      title="Thoughts"
      about={chain.description}
      actions={
        chain.canWrite && (
          <Button look="primary" icon={Plus} onClick={() => compose(chain)}>
            New thought
          </Button>
        )
      }
    >
      <div class="toolbar">
        <SearchBox label="Ask or search" value={q} onSearch={(q) => refine({ q })} />
        <Tabs
          label="How to search"
          value={mode}
          onChange={(mode) => refine({ mode })}
          options={[
            ["recall", "Recall"],
            ["words", "All words"],
          ]}
        />
        <Button icon={ListFilter} onClick={() => setShowsFilters(!showsFilters)}>
          Filters
        </Button>
      </div>
      {(showsFilters || isFiltered) && <FilterBar />}
      <Loaded from={results}>
        {({ thoughts, total, notice }) => (
          <>
            {notice && <Notice tone="warning">{notice}</Notice>}
            <div class="meta">
              <span>{count(total, "thought")}</span>
              {isLive && (
                <Badge tone="good">
                  <span class="live">Live</span>
                </Badge>
              )}
            </div>
            {thoughts.length ? (
              <ul class="rows">
                {thoughts.map((thought) => (
                  <ThoughtRow key={thought.uuid} thought={thought} />
                ))}
              </ul>
            ) : (
              <NoThoughts chain={chain} isSearch={Boolean(text) || isFiltered} />
            )}
            <Pager offset={offset} limit={limit} total={total} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function NoThoughts({ chain, isSearch }: { chain: Chain; isSearch?: boolean }) {
  return isSearch ? (
    <Empty icon={SearchX} title="Nothing matches">
      Try other words, or fewer filters.
    </Empty>
  ) : (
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
