import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

interface Body {
  x: number;
  y: number;
  radius: number;
  /** Their places in the list. */
  neighbours: number[];
}

export interface Shape {
  version: number;
  nodes: Body[];
  /** From 0 to 1: how far the nodes may move. */
  heat: number;
  /** The layout is longer in the direction in which the screen is. */
  isUpright: boolean;
}

export interface Placed {
  version: number;
  /** The x and y of each node in turn. */
  places: Float32Array;
  isSettled: boolean;
}

// Sharing a hub says little, and the pairs of its neighbours grow as a square.
const HUB_DEGREE = 16;
const SMALL_UP_TO = 1000;
const FRAME_MS = 16;

/** A spring for each edge, and for each pair that shares neighbours: the more, the shorter. */
function springsOf(nodes: Body[]) {
  return nodes.flatMap(({ neighbours }, source) => {
    const shared = new Map(neighbours.map((target) => [target, 0]));
    for (const between of neighbours) {
      const beyond = nodes[between]?.neighbours ?? [];
      if (beyond.length > HUB_DEGREE) continue;
      for (const target of beyond) shared.set(target, (shared.get(target) ?? 0) + 1);
    }
    const joined = new Set(neighbours);
    return [...shared]
      .filter(([target, count]) => target > source && (joined.has(target) || count > 2))
      .map(([target, count]) => ({
        source,
        target,
        length: 50 + 70 / (1 + count / 2),
        stiffness: 0.7 / Math.min(neighbours.length, nodes[target]?.neighbours.length ?? 1),
      }));
  });
}

let alpha = 0;
let timer: ReturnType<typeof setTimeout> | undefined;

self.onmessage = ({ data: { version, nodes, heat, isUpright } }: MessageEvent<Shape>) => {
  clearTimeout(timer);
  const isSmall = nodes.length <= SMALL_UP_TO;
  const springs = forceLink<Body, ReturnType<typeof springsOf>[number]>(springsOf(nodes))
    .distance((spring) => spring.length)
    .strength((spring) => spring.stiffness);
  const simulation = forceSimulation(nodes)
    .stop()
    .alpha(Math.max(heat, alpha))
    .alphaMin(0.01)
    .alphaDecay(isSmall ? 0.015 : 0.035)
    .force("springs", springs)
    .force("charge", forceManyBody().strength(-800).theta(1.2))
    .force("x", forceX().strength(isUpright ? 0.11 : 0.05))
    .force("y", forceY().strength(isUpright ? 0.05 : 0.08));
  if (isSmall) {
    simulation.force(
      "collide",
      forceCollide<Body>((node) => node.radius + 14),
    );
  }
  const step = () => {
    alpha = simulation.tick(isSmall ? 4 : 1).alpha();
    const isSettled = alpha <= simulation.alphaMin();
    const places = new Float32Array(nodes.flatMap(({ x, y }) => [x, y]));
    postMessage({ version, places, isSettled } satisfies Placed, { transfer: [places.buffer] });
    if (!isSettled) timer = setTimeout(step, FRAME_MS);
  };
  step();
};
