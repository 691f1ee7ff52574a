import type { ZoomTransform } from "d3-zoom";
import { colourOf, isDark } from "../theme";
import type { Edge, Network, Node } from "./network";

export interface Frame {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  camera: ZoomTransform;
  network: Network;
  /** The node that is pointed at or selected. All but its neighbours fade. */
  focus?: Node;
  /** How brightly each node glows, from 0 to 1. When there are any, the rest fade. */
  glows: Map<Node, number>;
}

const INKS = {
  light: {
    text: "#1b1c22",
    muted: "#5e616e",
    edge: "#c3c5d1",
    accent: "#5352d6",
    ground: "#f6f6f8",
  },
  dark: {
    text: "#e9eaee",
    muted: "#9b9eac",
    edge: "#3b3e4d",
    accent: "#a5a6ff",
    ground: "#0d0e11",
  },
};
// What keeps a frame cheap however much is loaded. Zooming in brings the rest into view.
const MAX_EDGES = 2000;
const MAX_LABELS = 70;
const MAX_LABEL_TRIES = 400;
const DETAILED_UP_TO = 250;
const LABEL_CHARACTERS = 32;
const MARGIN = 40;

const ink = () => INKS[isDark() ? "dark" : "light"];

export const radiusOn = (camera: ZoomTransform, node: Node) =>
  Math.max(1.2, node.radius * Math.min(1.5 * camera.k, Math.sqrt(camera.k)));

export function isInView({ camera, width, height }: Frame, node: Node) {
  const [x, y] = [camera.applyX(node.x), camera.applyY(node.y)];
  return x > -MARGIN && y > -MARGIN && x < width + MARGIN && y < height + MARGIN;
}

export function paint(frame: Frame) {
  const { context, network, focus, glows } = frame;
  const lit = new Set(focus ? [focus, ...focus.neighbours] : glows.keys());
  const nodes = network.largestFirst.filter((node) => isInView(frame, node));
  const [edges, litEdges]: [Edge[], Edge[]] = [[], []];
  for (const edge of network.edges.values()) {
    const { source, target } = edge;
    const isLit = focus ? source === focus || target === focus : lit.has(source) && lit.has(target);
    const list = isLit ? litEdges : edges;
    if (list.length < MAX_EDGES && (isInView(frame, source) || isInView(frame, target)))
      list.push(edge);
  }
  const litNodes = nodes.filter((node) => lit.has(node));
  context.clearRect(0, 0, frame.width, frame.height);
  context.globalAlpha = lit.size ? 0.3 : 1;
  paintEdges(frame, edges, ink().edge);
  paintNodes(frame, nodes);
  context.globalAlpha = 0.6;
  paintEdges(frame, litEdges, ink().accent);
  for (const [node, glow] of focus ? [...glows, [focus, 0.3] as const] : glows)
    paintGlow(frame, node, glow);
  context.globalAlpha = 1;
  paintNodes(frame, litNodes);
  const isUncluttered = !lit.size && edges.length <= DETAILED_UP_TO;
  const labelled = focus ? litEdges : edges.filter((edge) => isUncluttered && !edge.isMutual);
  paintLabels(frame, lit.size ? [...(focus ? [focus] : []), ...litNodes] : nodes, labelled);
}

function paintEdges({ context, camera }: Frame, edges: Edge[], colour: string) {
  const isDetailed = edges.length <= DETAILED_UP_TO;
  context.strokeStyle = context.fillStyle = colour;
  // A line of one device pixel is many times cheaper to draw than any wider.
  context.lineWidth = isDetailed ? 1 : 1 / devicePixelRatio;
  for (const { source, target, isFaint, isMutual } of edges) {
    const [x, y] = [camera.applyX(target.x), camera.applyY(target.y)];
    if (isFaint) context.setLineDash([3, 4]);
    context.beginPath();
    context.moveTo(camera.applyX(source.x), camera.applyY(source.y));
    context.lineTo(x, y);
    context.stroke();
    if (isFaint) context.setLineDash([]);
    if (!isDetailed || isMutual || isFaint || camera.k < 0.5) continue;
    const angle = Math.atan2(source.y - target.y, source.x - target.x);
    const tip = radiusOn(camera, target) + 2;
    const [tipX, tipY] = [x + tip * Math.cos(angle), y + tip * Math.sin(angle)];
    context.beginPath();
    context.moveTo(tipX, tipY);
    for (const side of [angle - 0.4, angle + 0.4]) {
      context.lineTo(tipX + 7 * Math.cos(side), tipY + 7 * Math.sin(side));
    }
    context.fill();
  }
}

function paintNodes({ context, camera }: Frame, nodes: Node[]) {
  context.strokeStyle = ink().muted;
  context.lineWidth = 1.5;
  for (const [type, group] of Map.groupBy(nodes, (node) => (node.isGhost ? null : node.type))) {
    context.fillStyle = type === null ? ink().ground : colourOf(type);
    for (const node of group) {
      const [x, y, radius] = [camera.applyX(node.x), camera.applyY(node.y), radiusOn(camera, node)];
      if (radius < 2 && type !== null) {
        context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
        continue;
      }
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
      if (type === null) context.stroke();
    }
  }
}

function paintGlow({ context, camera }: Frame, node: Node, glow: number) {
  context.globalAlpha = 0.15 + 0.2 * glow;
  context.fillStyle = node.isGhost ? ink().muted : colourOf(node.type);
  context.beginPath();
  context.arc(
    camera.applyX(node.x),
    camera.applyY(node.y),
    radiusOn(camera, node) + 2 + 16 * glow,
    0,
    2 * Math.PI,
  );
  context.fill();
}

/** In order, leaving out each that would cover an earlier one, or a large node. */
function paintLabels({ context, camera }: Frame, nodes: Node[], edges: Edge[]) {
  const avoided =
    nodes.length > MAX_LABELS ? [] : nodes.filter((node) => radiusOn(camera, node) > 5);
  const taken = avoided.map((node) => ({
    x: camera.applyX(node.x),
    y: camera.applyY(node.y),
    width: radiusOn(camera, node),
  }));
  const room = taken.length + MAX_LABELS;
  const write = (whole: string, x: number, y: number) => {
    if (taken.length >= room) return;
    const text =
      whole.length > LABEL_CHARACTERS ? `${whole.slice(0, LABEL_CHARACTERS).trim()}…` : whole;
    const width = context.measureText(text).width + 8;
    if (
      taken.some((box) => Math.abs(box.y - y) < 13 && 2 * Math.abs(box.x - x) < box.width + width)
    )
      return;
    taken.push({ x, y, width });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  };
  Object.assign(context, {
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 3,
  });
  context.strokeStyle = ink().ground;
  context.fillStyle = ink().text;
  context.font = "500 12px Inter, system-ui, sans-serif";
  for (const node of nodes.slice(0, MAX_LABEL_TRIES)) {
    write(
      node.label,
      camera.applyX(node.x),
      camera.applyY(node.y) + Math.max(4, radiusOn(camera, node)) + 10,
    );
  }
  context.fillStyle = ink().muted;
  context.font = "11px Inter, system-ui, sans-serif";
  for (const { source, target, label } of edges.slice(0, MAX_LABEL_TRIES)) {
    const length = Math.hypot(source.x - target.x, source.y - target.y) * camera.k;
    if (!label || length < 70) continue;
    write(
      label,
      camera.applyX((source.x + target.x) / 2),
      camera.applyY((source.y + target.y) / 2),
    );
  }
}
