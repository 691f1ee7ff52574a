import { Store } from "../store";
import type { Placed, Shape } from "./layout.worker";

export interface NodeLook {
  label: string;
  type: string;
  radius: number;
  isGhost?: boolean;
}

export interface NodeFacts extends NodeLook {
  id: string;
}

export interface EdgeLook {
  label?: string;
  /** A likeness, rather than a stated link. */
  isFaint?: boolean;
  /** It has no arrow, and is labelled only when one of its ends has the focus. */
  isMutual?: boolean;
}

export interface EdgeFacts extends EdgeLook {
  from: string;
  to: string;
}

export interface Node extends NodeFacts {
  /** In `largestFirst`. */
  place: number;
  x: number;
  y: number;
  neighbours: Set<Node>;
}

interface Edge extends EdgeFacts {
  source: Node;
  target: Node;
}

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** The nodes and edges that are loaded. A worker lays them out, so that the page never waits. */
export class Network {
  nodes = new Map<string, Node>();
  edges = new Map<string, Edge>();
  /** The order in which nodes get labels, and in which the workers know them. */
  largestFirst: Node[] = [];
  isSettled = true;
  readonly summary = new Store({ nodes: 0, edges: 0, types: [] as string[] });
  #worker = new Worker("dashboard/layout.worker.js", { type: "module" });
  #version = 0;

  constructor(onMove: () => void) {
    this.#worker.onmessage = ({ data }: MessageEvent<Placed>) => {
      if (data.version !== this.#version) return;
      this.largestFirst.forEach((node, place) => {
        node.x = data.places[2 * place] ?? 0;
        node.y = data.places[2 * place + 1] ?? 0;
      });
      this.isSettled = data.isSettled;
      onMove();
    };
  }

  close() {
    this.#worker.terminate();
  }

  /** Nodes that stay keep their places. */
  replace(nodes: NodeFacts[], edges: EdgeFacts[]) {
    const kept = new Set(nodes.map(({ id }) => id));
    for (const [id, node] of this.nodes) {
      if (kept.has(id)) node.neighbours.clear();
      else this.nodes.delete(id);
    }
    this.edges.clear();
    this.#merge(nodes, edges);
    this.#layOut();
  }

  add(nodes: NodeFacts[], edges: EdgeFacts[]) {
    const before = this.nodes.size + this.edges.size;
    this.#merge(nodes, edges);
    if (this.nodes.size + this.edges.size > before) this.#layOut();
  }

  #merge(nodes: NodeFacts[], edges: EdgeFacts[]) {
    const fresh = new Set<Node>();
    for (const facts of nodes) {
      const known = this.nodes.get(facts.id);
      const node = Object.assign(
        known ?? { place: -1, x: 0, y: 0, neighbours: new Set<Node>() },
        facts,
      );
      if (!known) fresh.add(node);
      this.nodes.set(node.id, node);
    }
    for (const facts of edges) {
      const [source, target] = [this.nodes.get(facts.from), this.nodes.get(facts.to)];
      const key = `${facts.from} ${facts.to}`;
      if (!source || !target || source === target || this.edges.has(key)) continue;
      if (facts.isFaint && source.neighbours.has(target)) continue;
      this.edges.set(key, { ...facts, source, target });
      source.neighbours.add(target);
      target.neighbours.add(source);
    }
    // A new node starts beside a neighbour that has a place, or else on a spiral around the rest.
    let turn = this.nodes.size - fresh.size;
    for (const node of fresh) {
      const beside = [...node.neighbours].find((other) => !fresh.has(other));
      const distance = beside ? 50 : 30 * Math.sqrt(turn);
      node.x = (beside?.x ?? 0) + distance * Math.cos(turn * GOLDEN_ANGLE);
      node.y = (beside?.y ?? 0) + distance * Math.sin(turn * GOLDEN_ANGLE);
      fresh.delete(node);
      turn += 1;
    }
  }

  #layOut() {
    const nodes = [...this.nodes.values()].sort((one, other) => other.radius - one.radius);
    const fresh = nodes.filter(({ place }) => place < 0).length;
    for (const [place, node] of nodes.entries()) node.place = place;
    const shape: Shape = {
      version: ++this.#version,
      nodes: nodes.map(({ x, y, radius, neighbours }) => ({
        x,
        y,
        radius,
        neighbours: [...neighbours].map((other) => other.place),
      })),
      // A few new nodes should not throw the rest about.
      heat: Math.max(0.15, fresh / (nodes.length || 1)),
      isUpright: innerHeight > innerWidth,
    };
    [this.largestFirst, this.isSettled] = [nodes, false];
    this.#worker.postMessage(shape);
    const living = nodes.filter((node) => !node.isGhost);
    const types = [...Map.groupBy(living, (node) => node.type)]
      .sort(([, one], [, other]) => other.length - one.length)
      .map(([type]) => type);
    this.summary.set({ nodes: nodes.length, edges: this.edges.size, types });
  }
}
