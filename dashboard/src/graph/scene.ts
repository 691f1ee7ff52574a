import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { isDark } from "../theme";
import { isOnScreen, radiusOn } from "./camera";
import { type EdgeFacts, Network, type Node, type NodeFacts } from "./network";
import { Painter, type Sight } from "./painter";

type Point = Pick<Node, "x" | "y">;

const HOP_MS = 350;
const FLIGHT_MS = 140;
const [MIN_SCALE, MAX_SCALE, FITTED_SCALE] = [0.02, 6, 1.4];
const prefersStillness = matchMedia("(prefers-reduced-motion)");

/** A network seen through a camera. It paints only while something is moving. */
export class Scene {
  readonly view = document.createElement("div");
  readonly network = new Network(() => this.repaint());
  /** Called when the person has moved the camera. */
  onPan?: () => void;

  #painter = new Painter(this.network, () => this.repaint());
  #frame = { camera: zoomIdentity, width: 0, height: 0 };
  #zoom = zoom<HTMLDivElement, unknown>().scaleExtent([MIN_SCALE, MAX_SCALE]).clickDistance(4);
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
      .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLDivElement, unknown>) => {
        this.#frame.camera = transform;
        if (sourceEvent) [this.#following, hasMoved] = [null, true];
        this.repaint();
      })
      .on("end", () => {
        if (hasMoved) this.onPan?.();
        hasMoved = false;
      });
    select(this.view).call(this.#zoom).on("dblclick.zoom", null);
    this.view.onpointermove = (event) => event.buttons || this.#point(this.nodeAt(event));
    this.view.onpointerleave = () => this.#point(undefined);
    this.view.append(this.#painter.canvas);
    this.#sizes.observe(this.view);
  }

  close() {
    this.network.close();
    this.#painter.close();
    this.#sizes.disconnect();
    cancelAnimationFrame(this.#request);
  }

  show(nodes: NodeFacts[], edges: EdgeFacts[]) {
    this.#pointedAt = undefined;
    this.network.replace(nodes, edges);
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
    select(this.view)
      .call(this.#zoom.translateBy, x / k, y / k)
      .call(this.#zoom.scaleBy, scale);
    this.onPan?.();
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
        radiusOn(camera, node.radius) + 6,
    );
  }

  /** Nearest the middle first. */
  nodesInView() {
    const { camera, width, height } = this.#frame;
    const [x, y] = camera.invert([width / 2, height / 2]);
    const distance = (node: Node) => (node.x - x) ** 2 + (node.y - y) ** 2;
    return this.network.largestFirst
      .filter((node) => isOnScreen(camera.applyX(node.x), camera.applyY(node.y), this.#frame))
      .sort((one, other) => distance(one) - distance(other));
  }

  repaint() {
    this.#request ||= requestAnimationFrame((now) => {
      this.#request = 0;
      this.view.ariaBusy = String(!this.network.isSettled);
      if (!this.#frame.width || !this.#frame.height) return;
      this.#fly(Math.min(now - this.#paintedAt, 100));
      this.#paintedAt = now;
      this.#painter.show({
        ...this.#frame,
        density: devicePixelRatio,
        isDark: isDark(),
        focus: (this.#pointedAt ?? this.network.nodes.get(this.#selected ?? ""))?.place,
        glows: this.#glows(now),
      });
    });
  }

  #glows(now: number) {
    const glows: Sight["glows"] = [];
    for (const [node, { level, from }] of this.#sparks) {
      const age = (now - from) / HOP_MS;
      if (age > 0 && this.network.nodes.get(node.id) === node) {
        glows.push([node.place, level * Math.min(1, age)]);
      }
      if (age < 1) this.repaint();
    }
    return glows;
  }

  #point(node: Node | undefined) {
    if (node === this.#pointedAt) return;
    this.#pointedAt = node;
    this.view.style.cursor = node ? "pointer" : "";
    this.repaint();
  }

  #resize() {
    Object.assign(this.#frame, { width: this.view.clientWidth, height: this.view.clientHeight });
    this.repaint();
  }

  /** Moves the camera a step toward what it follows. */
  #fly(milliseconds: number) {
    const { camera, width, height } = this.#frame;
    const nodes = this.#following?.();
    if (!nodes?.length) return;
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
    select(this.view).call(this.#zoom.transform, next);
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
