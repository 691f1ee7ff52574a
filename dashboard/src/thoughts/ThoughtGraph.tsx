import type { ActivatedThought, GraphNode } from "ianagents";
import { useEffect } from "preact/hooks";
import { api } from "../api";
import { useChain } from "../chain/context";
import { colourOf } from "../colours";
import { words } from "../format";
import type { NodeFacts } from "../graph/network";
import { Stage, useScene } from "../graph/Stage";
import { useLoad } from "../loading";
import { go, here, refine, useRoute } from "../routing";
import { Choice, SearchBox } from "../ui/Form";
import { Failure, Page } from "../ui/Page";
import { Meter } from "../ui/text";
import { report } from "../ui/toasts";
import { NoThoughts } from "./ThoughtList";

const SIZES = ["100", "250", "500"];

const nodeOf = (thought: GraphNode | ActivatedThought): NodeFacts => ({
  id: thought.uuid,
  label: thought.content,
  type: thought.thoughtType,
  radius: 4 + 7 * thought.importance,
});

export function ThoughtGraph() {
  const chain = useChain();
  const { q = "", size = "250", thought } = useRoute().params;
  const scene = useScene();
  const drawing = useLoad(() => api.memoryGraph({ ...chain.at, limit: Number(size) }), [size]);
  // Looking must not strengthen the links that are looked at.
  const looking = { ...chain.at, reinforce: false, topK: 20 };
  const activation = useLoad(
    async () => (q.trim() ? api.activate({ ...looking, context: q }) : null),
    [q],
  );
  const activated = activation.data?.activated ?? [];
  const strongest = Math.max(...activated.map((each) => each.activation));

  useEffect(() => {
    if (!drawing.data) return;
    const { nodes, edges } = drawing.data;
    scene.show(
      nodes.map(nodeOf),
      edges.map(({ source, target, type }) => ({
        from: source,
        to: target,
        label: words(type),
        isMutual: true,
      })),
    );
  }, [drawing.data]);

  useEffect(() => {
    scene.network.add(activated.map(nodeOf), []);
    const levels = new Map(activated.map((each) => [each.uuid, each.activation / strongest]));
    scene.spread(activation.data?.seeds ?? [], levels);
  }, [activation.data, drawing.data]);

  useEffect(() => {
    scene.select(thought);
    if (!thought || !drawing.data) return;
    const grow = async (from: string) => {
      const { activated } = await api.related({ ...looking, seeds: [from], depth: 1 });
      const fresh = activated.filter(({ uuid }) => !scene.network.nodes.has(uuid));
      scene.network.add(
        fresh.map(nodeOf),
        fresh.map(({ uuid }) => ({ from, to: uuid, isFaint: true })),
      );
    };
    if (scene.network.nodes.has(thought)) report(() => grow(thought));
  }, [thought, drawing.data]);

  return (
    <Page
      title="Associations"
      about="Type a context, and watch it call related thoughts to mind."
      fills
    >
      <div class="toolbar">
        <SearchBox label="Type a context" value={q} onSearch={(q) => refine({ q })} />
        <Choice
          label="How many thoughts"
          value={size}
          options={SIZES.map((each) => [each, `Top ${each}`])}
          onChange={(size) => refine({ size })}
        />
      </div>
      <Failure error={drawing.error ?? activation.error} />
      <Stage scene={scene} label="Graph of thoughts" onSelect={(id) => go(here({ thought: id }))}>
        {activation.data && (
          <ul class="rows beside" aria-label="Activated thoughts">
            {activated.map((each) => (
              <li key={each.uuid}>
                <a
                  class="row"
                  href={here({ thought: each.uuid })}
                  aria-current={each.uuid === thought}
                >
                  <p>{each.content.slice(0, 200)}</p>
                  <Meter share={each.activation / strongest} colour={colourOf(each.thoughtType)} />
                </a>
              </li>
            ))}
            {!activated.length && <li class="row">Nothing comes to mind.</li>}
          </ul>
        )}
        {drawing.data?.nodes.length === 0 && <NoThoughts chain={chain} />}
      </Stage>
    </Page>
  );
}
