import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { type EdgeFacts, Network, type Node, type NodeFacts } from "./network";
import { type Frame, isInView, paint, radiusOn } from "./painting";

type Point = Pick<Node, "x" | "y">;

const HOP_MS = 350;
const FLIGHT_MS = 140;
const [MIN_SCALE, MAX_SCALE, FITTED_SCALE] = [0.02, 6, 1.4];
const prefersStillness = matchMedia("(prefers-reduced-motion)");

/** A network seen through a camera. It paints only while something is moving. */
export class Scene {
  readonly canvas = document.createElement("canvas");
  readonly network = new Network(() => this.repaint());
  /** Called with the nodes in view, nearest the middle first, when the person has moved the camera. */
  onPan?: (nodes: Node[]) => void;

  #frame: Frame = {
    context: this.canvas.getContext("2d") as CanvasRenderingContext2D,
    network: this.network,
    camera: zoomIdentity,
    glows: new Map(),
    width: 0,
    height: 0,
  };
  #zoom = zoom<HTMLCanvasElement, unknown>().scaleExtent([MIN_SCALE, MAX_SCALE]).clickDistance(4);
  #sizes = new ResizeObserver(() => this.#resize());
  /** What the camera keeps in view while the layout settles, until the person takes over. */
  #following: (() => Point[]) | null = () => this.network.largestFirst;
  #sparks = new Map<Node, { level: number; from: number }>();
  #selected?: string;
  #pointedAt?: Node;
  #request = 0;
  #paintedAt = 0;

  constructor() {
    let hasMoved = false;
    this.#zoom
      .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
        this.#frame.camera = transform;
        if (sourceEvent) [this.#following, hasMoved] = [null, true];
        this.repaint();
      })
      .on("end", () => {
        if (hasMoved) this.#panned();
        hasMoved = false;
      });
    select(this.canvas).call(this.#zoom).on("dblclick.zoom", null);
    this.canvas.onpointermove = (event) => event.buttons || this.#point(this.nodeAt(event));
    this.canvas.onpointerleave = () => this.#point(undefined);
    this.#sizes.observe(this.canvas);
  }

  close() {
    this.network.close();
    this.#sizes.disconnect();
    cancelAnimationFrame(this.#request);
  }

  show(nodes: NodeFacts[], edges: EdgeFacts[]) {
    this.#pointedAt = undefined;
    this.network.replace(nodes, edges);
  }

  add(nodes: NodeFacts[], edges: EdgeFacts[]) {
    this.network.add(nodes, edges);
  }

  /** Flies to the node, even if it is loaded only later. */
  select(id: string | undefined) {
    this.#selected = id;
    if (id) this.#following = () => surroundingsOf(this.network.nodes.get(id));
    this.repaint();
  }

  fit(nodes = () => this.network.largestFirst) {
    this.#following = nodes;
    this.repaint();
  }

  move(x: number, y: number, scale = 1) {
    this.#following = null;
    const { k } = this.#frame.camera;
    select(this.canvas)
      .call(this.#zoom.translateBy, x / k, y / k)
      .call(this.#zoom.scaleBy, scale);
    this.#panned();
  }

  /** Lights the seeds, and then the other nodes of `levels`, a hop at a time. */
  spread(seeds: string[], levels: Map<string, number>) {
    const hops = new Map(seeds.map((id) => [id, 0]));
    for (const [id, hop] of hops) {
      for (const other of this.network.nodes.get(id)?.neighbours ?? []) {
        if (levels.has(other.id) && !hops.has(other.id)) hops.set(other.id, hop + 1);
      }
    }
    const wasLit = this.#sparks.size > 0;
    this.#sparks.clear();
    for (const id of new Set([...seeds, ...levels.keys()])) {
      const node = this.network.nodes.get(id);
      const delay = prefersStillness.matches ? -HOP_MS : HOP_MS * (hops.get(id) ?? 1);
      if (node)
        this.#sparks.set(node, { level: levels.get(id) ?? 1, from: performance.now() + delay });
    }
    if (this.#sparks.size) this.fit(() => [...this.#sparks.keys()]);
    else if (wasLit) this.fit();
  }

  nodeAt({ offsetX, offsetY }: MouseEvent) {
    const { camera } = this.#frame;
    return this.network.largestFirst.find(
      (node) =>
        Math.hypot(camera.applyX(node.x) - offsetX, camera.applyY(node.y) - offsetY) <
        radiusOn(camera, node) + 6,
    );
  }

  repaint() {
    this.#request ||= requestAnimationFrame((now) => {
      this.#request = 0;
      const frame = this.#frame;
      this.#fly(Math.min(now - this.#paintedAt, 100));
      this.#paintedAt = now;
      frame.focus = this.#pointedAt ?? this.network.nodes.get(this.#selected ?? "");
      frame.glows.clear();
      for (const [node, { level, from }] of this.#sparks) {
        const age = (now - from) / HOP_MS;
        if (age > 0) frame.glows.set(node, level * Math.min(1, age));
        if (age < 1) this.repaint();
      }
      paint(frame);
    });
  }

  #point(node: Node | undefined) {
    if (node === this.#pointedAt) return;
    this.#pointedAt = node;
    this.canvas.style.cursor = node ? "pointer" : "";
    this.repaint();
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.canvas, {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    Object.assign(this.#frame, { width, height });
    this.#frame.context.scale(devicePixelRatio, devicePixelRatio);
    this.repaint();
  }

  #panned() {
    const { camera, width, height } = this.#frame;
    const [x, y] = camera.invert([width / 2, height / 2]);
    const distance = (node: Node) => (node.x - x) ** 2 + (node.y - y) ** 2;
    const seen = this.network.largestFirst.filter((node) => isInView(this.#frame, node));
    this.onPan?.(seen.sort((one, other) => distance(one) - distance(other)));
  }

  /** Moves the camera a step toward what it follows. */
  #fly(milliseconds: number) {
    const { camera, width, height } = this.#frame;
    const nodes = this.#following?.();
    if (!nodes?.length || !width || !height) return;
    const [across, down] = [spanOf(nodes.map(({ x }) => x)), spanOf(nodes.map(({ y }) => y))];
    const fitting = Math.min((0.82 * width) / across.length, (0.82 * height) / down.length);
    const k = Math.max(MIN_SCALE, Math.min(FITTED_SCALE, fitting));
    const [x, y] = [width / 2 - k * across.middle, height / 2 - k * down.middle];
    if (Math.abs(x - camera.x) + Math.abs(y - camera.y) + 500 * Math.abs(k / camera.k - 1) < 1)
      return;
    const isJump = prefersStillness.matches || camera === zoomIdentity;
    const share = isJump ? 1 : 1 - Math.exp(-milliseconds / FLIGHT_MS);
    const toward = (from: number, to: number) => from + (to - from) * share;
    const next = zoomIdentity
      .translate(toward(camera.x, x), toward(camera.y, y))
      .scale(toward(camera.k, k));
    select(this.canvas).call(this.#zoom.transform, next);
  }
}

/** Each neighbour with its mirror image, so that all fit and the node is in the middle. */
function surroundingsOf(node: Node | undefined): Point[] {
  if (!node) return [];
  const mirrored = [...node.neighbours].map(({ x, y }) => ({
    x: 2 * node.x - x,
    y: 2 * node.y - y,
  }));
  return [node, ...node.neighbours, ...mirrored];
}

function spanOf(values: number[]) {
  const least = values.reduce((one, other) => Math.min(one, other));
  const most = values.reduce((one, other) => Math.max(one, other));
  return { middle: (least + most) / 2, length: most - least };
}
