import type { GraphPage } from "ianagents";
import { api } from "../api";
import type { Chain } from "../chain/context";
import type { EdgeFacts, NodeFacts } from "../graph/network";
import type { Scene } from "../graph/scene";

const FIRST_PAGE = 150;
const LARGEST_PAGE = 500;
const NEIGHBOURS_A_PAGE = 50;
const EXPANDED_A_PAN = 3;

/** Brings one generation of the memory into a scene, a part at a time. */
export class Explorer {
  /** False once another explorer has taken the scene, so that late replies are dropped. */
  isCurrent = true;
  #offset = 0;
  #total = 0;
  #isGrowing = false;
  #degrees = new Map<string, number>();
  /** How many of each entry's neighbours have been asked for. */
  #asked = new Map<string, number>();
  #at;

  constructor(
    readonly scene: Scene,
    chain: Chain,
    generation: number | undefined,
  ) {
    this.#at = { ...chain.project, generation };
  }

  /** The most connected entries, in place of whatever the scene had. */
  async open() {
    const { size } = this.scene.network.nodes;
    const page = await this.#nextPage(Math.min(LARGEST_PAGE, Math.max(FIRST_PAGE, size)));
    if (this.isCurrent) this.scene.show(...this.#drawable(page));
    return page;
  }

  async loadMore(wanted: number) {
    const goal = Math.min(this.#total, this.#offset + wanted);
    while (this.isCurrent && this.#offset < goal) {
      this.#add(await this.#nextPage(Math.min(LARGEST_PAGE, goal - this.#offset)));
    }
  }

  /** Each call brings more of the entry's neighbours, and the first, those alike in meaning. */
  async expand(uuid: string, semantic = 5) {
    const offset = this.#asked.get(uuid) ?? 0;
    this.#asked.set(uuid, offset + NEIGHBOURS_A_PAGE);
    const isSpent = offset >= (this.#degrees.get(uuid) ?? 0);
    const page = { uuid, semantic, offset: isSpent ? 0 : offset, limit: NEIGHBOURS_A_PAGE };
    this.#add(await api.getNeighborhood({ ...this.#at, ...page }));
  }

  /** Grows from the nearest nodes that have more to show, or else takes the next page. */
  async growTowardView() {
    if (this.#isGrowing || this.scene.network.nodes.size >= this.#total) return;
    const unfinished = this.scene
      .nodesInView()
      .filter(({ id, neighbours }) => {
        return (this.#degrees.get(id) ?? 0) > Math.max(neighbours.size, this.#asked.get(id) ?? 0);
      })
      .slice(0, EXPANDED_A_PAN);
    this.#isGrowing = true;
    try {
      if (unfinished.length) await Promise.all(unfinished.map(({ id }) => this.expand(id, 0)));
      else await this.loadMore(FIRST_PAGE);
    } finally {
      this.#isGrowing = false;
    }
  }

  /** A page with too many edges is asked for again, smaller. */
  async #nextPage(limit: number): ReturnType<typeof api.getMemoryGraph> {
    const offset = this.#offset;
    const page = await api.getMemoryGraph({ ...this.#at, offset, limit });
    if (page.edgesCut && limit > 1) return this.#nextPage(Math.ceil(limit / 2));
    [this.#offset, this.#total] = [Math.max(this.#offset, offset + limit), page.total];
    return page;
  }

  #add(page: GraphPage) {
    if (this.isCurrent) this.scene.network.add(...this.#drawable(page));
  }

  #drawable({ nodes, edges }: GraphPage): [NodeFacts[], EdgeFacts[]] {
    for (const { uuid, degree } of nodes) this.#degrees.set(uuid, degree);
    return [
      nodes.map(({ uuid, name, type, degree, ghost }) => ({
        id: uuid,
        label: name ?? "Forgotten",
        type: type ?? "",
        radius: Math.min(20, 4.5 + 2.2 * Math.sqrt(degree)),
        isGhost: ghost,
      })),
      edges.map(({ from, to, label, kind }) => ({
        from,
        to,
        label: label ?? "similar",
        isFaint: kind === "semantic",
      })),
    ];
  }
}
