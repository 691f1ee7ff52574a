import type { WholeGraph } from "ianagents";
import { Plus, Waypoints } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, isNotFound } from "../api";
import { useChain } from "../chain/context";
import { messageOf, moment } from "../format";
import { Stage, useScene } from "../graph/Stage";
import { useLoad } from "../loading";
import { go, here, refine, useRoute } from "../routing";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { SearchBox } from "../ui/Form";
import { Empty, Failure, Page } from "../ui/Page";
import { Type } from "../ui/text";
import { report, toast } from "../ui/toasts";
import { EntryPanel } from "./EntryPanel";
import { editEntry } from "./editing";
import { Explorer } from "./explorer";

const LOADED_A_CLICK = 5000;
const FOLLOWED_UP_TO = 500;

export function EntryGraph() {
  const chain = useChain();
  const { params } = useRoute();
  const { entry } = params;
  const generation = Number(params.generation) || undefined;
  const [text, setText] = useState("");
  const scene = useScene();
  const loaded = useStore(scene.network.summary).nodes;
  const explorer = useRef<Explorer | null>(null);
  const latest = useLoad(
    async () => (await api.listChanges({ ...chain.project, limit: 1 })).generation,
    [chain.changes],
  );
  // A large graph that someone has grown is not started again for each write of an agent's.
  const followed = useRef(0);
  if (loaded <= FOLLOWED_UP_TO) followed.current = latest.data ?? 0;
  const graph = useLoad(() => {
    if (explorer.current) explorer.current.isCurrent = false;
    const opened = new Explorer(scene, chain, generation);
    explorer.current = opened;
    scene.onPan = () => report(() => opened.growTowardView());
    return opened.open();
  }, [generation ?? -followed.current]);

  useEffect(() => {
    scene.select(entry);
    if (!entry || !graph.data) return;
    explorer.current?.expand(entry).catch((error) => {
      // If the entry is not in this generation, its panel says so.
      if (!isNotFound(error)) toast(messageOf(error), true);
    });
  }, [entry, graph.data]);

  const select = (id?: string) =>
    id && id === entry ? report(() => explorer.current?.expand(id)) : go(here({ entry: id }));
  const unloaded = (graph.data?.total ?? 0) - loaded;
  return (
    <Page
      title="Memory graph"
      about="The people, places and things of this project."
      fills
      actions={
        chain.canWrite && (
          <Button look="primary" icon={Plus} onClick={() => editEntry(chain)}>
            New entry
          </Button>
        )
      }
    >
      <div class="toolbar">
        <SearchBox label="Find an entry" value={text} onSearch={setText} />
        {unloaded > 0 && (
          <Button onClick={() => explorer.current?.loadMore(LOADED_A_CLICK)}>
            Load {Math.min(unloaded, LOADED_A_CLICK).toLocaleString()} more
          </Button>
        )}
      </div>
      <Failure error={graph.error ?? latest.error} />
      <Stage scene={scene} label="Graph of entries" onSelect={select}>
        {text.trim() && <Matches q={text} generation={generation} onChoose={() => setText("")} />}
        {graph.data?.latestGeneration === 0 && (
          <Empty icon={Waypoints} title="No entries yet">
            <a href={chain.href("conversations")}>Have a conversation</a> and the memory builds
            itself, or add an entry by hand.
          </Empty>
        )}
      </Stage>
      {graph.data?.committedAt && <TimeSlider graph={graph.data} generation={generation} />}
      {entry && <EntryPanel uuid={entry} generation={generation} />}
    </Page>
  );
}

function Matches({
  q,
  generation,
  onChoose,
}: {
  q: string;
  generation?: number;
  onChoose: () => void;
}) {
  const { project } = useChain();
  const { data, error } = useLoad(
    () => api.searchEntries({ ...project, q, generation, limit: 8 }),
    [q, generation],
  );
  return (
    <ul class="rows" aria-label="Matching entries">
      {data?.entries.map(({ uuid, name, type }) => (
        <li key={uuid}>
          <a class="row" href={here({ entry: uuid })} onClick={onChoose}>
            <div class="heading">
              <strong>{name}</strong>
              <Type name={type} />
            </div>
          </a>
        </li>
      ))}
      {!data?.entries.length && (
        <li class="row">
          {error ? <Failure error={error} /> : data ? "No entry matches." : "Searching…"}
        </li>
      )}
    </ul>
  );
}

function TimeSlider({ graph, generation }: { graph: WholeGraph; generation?: number }) {
  const [dragged, setDragged] = useState<number>();
  const last = graph.latestGeneration;
  useEffect(() => {
    if (dragged === undefined) return;
    const timer = setTimeout(() => {
      refine({ generation: dragged < last ? dragged : null });
      setDragged(undefined);
    }, 60);
    return () => clearTimeout(timer);
  }, [dragged]);
  return (
    <div class="toolbar">
      <input
        type="range"
        aria-label="Generation"
        min={1}
        max={last}
        value={dragged ?? generation ?? last}
        onInput={(event) => setDragged(event.currentTarget.valueAsNumber)}
      />
      <output>
        Generation {graph.generation} of {last}
        {graph.committedAt && `, ${moment(graph.committedAt)}`}
      </output>
      <Button disabled={!generation} onClick={() => refine({ generation: null })}>
        <span class="live">Live</span>
      </Button>
    </div>
  );
}
