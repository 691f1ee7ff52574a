import { ListFilter, Plus, SearchX, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { useChain } from "../chain/context";
import { count } from "../format";
import { useLoad } from "../loading";
import { refine, useOffset, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { SearchBox, Tabs } from "../ui/Form";
import { Empty, Loaded, Notice, Page } from "../ui/Page";
import { Pager } from "../ui/Table";
import { compose } from "./editing";
import { Feed } from "./Feed";
import { clearFilters, FilterBar, useFilters } from "./filters";
import { type Listed, PAGE_SIZE, ThoughtList } from "./ThoughtList";

interface Found {
  thoughts: Listed[];
  total: number;
  notice?: string | null;
}

export function Thoughts() {
  const chain = useChain();
  const { q = "", mode = "recall" } = useRoute().params;
  const { isFiltered } = useFilters();
  const [showsFilters, setShowsFilters] = useState(isFiltered);
  const text = q.trim();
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
        {isFiltered ? (
          <Button icon={X} onClick={clearFilters}>
            Clear filters
          </Button>
        ) : (
          <Button icon={ListFilter} onClick={() => setShowsFilters(!showsFilters)}>
            Filters
          </Button>
        )}
      </div>
      {(showsFilters || isFiltered) && <FilterBar />}
      {text || isFiltered ? (
        <Results text={text} isRecall={Boolean(text) && mode === "recall"} />
      ) : (
        <Feed />
      )}
    </Page>
  );
}

function Results({ text, isRecall }: { text: string; isRecall: boolean }) {
  const chain = useChain();
  const { filters } = useFilters();
  const offset = useOffset();
  const isLive = !text && !offset;
  const results = useLoad(async (): Promise<Found> => {
    const asked = { ...chain.at, ...filters, limit: PAGE_SIZE };
    if (!isRecall) return api.search({ ...asked, text, textMatch: "all", offset });
    const { thoughts, notice } = await api.recall({ ...asked, query: text, limit: 25 });
    return { thoughts, notice, total: thoughts.length };
  }, [text, isRecall, filters, offset, isLive && chain.changes]);
  return (
    <Loaded from={results}>
      {({ thoughts, total, notice }) => (
        <>
          {notice && <Notice tone="warning">{notice}</Notice>}
          {thoughts.length ? (
            <ThoughtList thoughts={thoughts} caption={count(total, "thought")} isLive={isLive} />
          ) : (
            <Empty icon={SearchX} title="Nothing matches">
              Try other words, or fewer filters.
            </Empty>
          )}
          <Pager offset={offset} limit={PAGE_SIZE} total={total} />
        </>
      )}
    </Loaded>
  );
}
