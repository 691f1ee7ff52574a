import { ChevronRight } from "lucide-preact";
import { api } from "../api";
import { type Chain, useChain } from "../chain/context";
import { useLoad } from "../loading";
import { useRoute } from "../routing";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Page";
import { turnPage } from "../ui/Table";
import { NoThoughts, PAGE_SIZE, ThoughtList } from "./ThoughtList";

/** Only `latest` never waits for the server to index the chain. */
async function load({ at }: Chain, before?: string) {
  if (!before) {
    const newest = await api.latest({ ...at, limit: PAGE_SIZE });
    if (newest.thoughts.length || !newest.hasMore) return newest;
  }
  const live = { includeSuperseded: false, includeArchived: false };
  return api.traverse({ ...at, ...live, anchor: before, chunkSize: PAGE_SIZE });
}

export function Feed() {
  const chain = useChain();
  const { before } = useRoute().params;
  const chunk = useLoad(() => load(chain, before), [before, !before && chain.changes]);
  return (
    <Loaded from={chunk}>
      {({ thoughts, nextCursor }) => (
        <>
          {thoughts.length ? (
            <ThoughtList thoughts={thoughts} caption="Newest first" isLive={!before} />
          ) : (
            <NoThoughts chain={chain} />
          )}
          {(before || nextCursor) && (
            <div class="pager">
              {before && <Button onClick={() => turnPage({ before: null })}>Newest</Button>}
              <Button disabled={!nextCursor} onClick={() => turnPage({ before: nextCursor })}>
                Older
                <ChevronRight size={15} />
              </Button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
