import { colourOf } from "../colours";
import { isOnScreen, radiusOn } from "./camera";
import type { EdgeLook, NodeLook } from "./network";
import type { Sight } from "./painter";

type Context = OffscreenCanvasRenderingContext2D;

/** A node, with its place and radius on the screen. */
export interface Dot extends NodeLook {
  x: number;
  y: number;
  size: number;
  isInView: boolean;
}

export interface Line extends EdgeLook {
  source: Dot;
  target: Dot;
}

// A worker cannot read these from the style sheet.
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
type Ink = typeof INKS.light;

// What keeps a picture cheap however much is loaded. Zooming in brings the rest into view.
const MAX_EDGES = 2000;
const MAX_LABELS = 70;
const MAX_LABEL_TRIES = 400;
const DETAILED_UP_TO = 250;
const LABEL_CHARACTERS = 32;

export function paint(context: Context, all: Dot[], allEdges: Line[], sight: Sight) {
  project(all, sight);
  const ink = INKS[sight.isDark ? "dark" : "light"];
  const focus = all[sight.focus ?? -1];
  const glows = sight.glows.map(([place, glow]) => [all[place] as Dot, glow] as const);
  const lit = new Set(focus ? [focus] : glows.map(([node]) => node));
  const [edges, litEdges]: [Line[], Line[]] = [[], []];
  for (const edge of allEdges) {
    const { source, target } = edge;
    const isLit = focus ? source === focus || target === focus : lit.has(source) && lit.has(target);
    if (isLit) lit.add(source).add(target);
    const list = isLit ? litEdges : edges;
    if (list.length < MAX_EDGES && (source.isInView || target.isInView)) list.push(edge);
  }
  const nodes = all.filter((node) => node.isInView);
  const litNodes = nodes.filter((node) => lit.has(node));
  context.globalAlpha = lit.size ? 0.3 : 1;
  paintEdges(context, edges, ink.edge, sight);
  paintNodes(context, nodes, ink);
  context.globalAlpha = 0.6;
  paintEdges(context, litEdges, ink.accent, sight);
  for (const [node, glow] of focus ? [...glows, [focus, 0.3] as const] : glows) {
    context.globalAlpha = 0.15 + 0.2 * glow;
    context.fillStyle = node.isGhost ? ink.muted : colourOf(node.type);
    fillCircle(context, node, node.size + 2 + 16 * glow);
  }
  context.globalAlpha = 1;
  paintNodes(context, litNodes, ink);
  const isUncluttered = !lit.size && edges.length <= DETAILED_UP_TO;
  const labelled = focus ? litEdges : edges.filter((edge) => isUncluttered && !edge.isMutual);
  paintLabels(
    context,
    lit.size ? [...(focus ? [focus] : []), ...litNodes] : nodes,
    labelled,
    ink,
    sight.width,
  );
}

function project(nodes: Dot[], sight: Sight) {
  const { camera, places } = sight;
  nodes.forEach((node, place) => {
    node.x = camera.x + camera.k * (places[2 * place] ?? 0);
    node.y = camera.y + camera.k * (places[2 * place + 1] ?? 0);
    node.size = radiusOn(camera, node.radius);
    node.isInView = isOnScreen(node.x, node.y, sight);
  });
}

function paintEdges(context: Context, edges: Line[], colour: string, { camera, density }: Sight) {
  const isDetailed = edges.length <= DETAILED_UP_TO;
  context.strokeStyle = context.fillStyle = colour;
  // A line of one device pixel is many times cheaper to draw than any wider.
  context.lineWidth = isDetailed ? 1 : 1 / density;
  for (const { source, target, isFaint, isMutual } of edges) {
    if (isFaint) context.setLineDash([3, 4]);
    context.beginPath();
    context.moveTo(source.x, source.y);
    context.lineTo(target.x, target.y);
    context.stroke();
    if (isFaint) context.setLineDash([]);
    if (!isDetailed || isMutual || isFaint || camera.k < 0.5) continue;
    const angle = Math.atan2(source.y - target.y, source.x - target.x);
    const tip = target.size + 2;
    const [x, y] = [target.x + tip * Math.cos(angle), target.y + tip * Math.sin(angle)];
    context.beginPath();
    context.moveTo(x, y);
    for (const side of [angle - 0.4, angle + 0.4]) {
      context.lineTo(x + 7 * Math.cos(side), y + 7 * Math.sin(side));
    }
    context.fill();
  }
}

function paintNodes(context: Context, nodes: Dot[], ink: Ink) {
  context.strokeStyle = ink.muted;
  context.lineWidth = 1.5;
  for (const [type, group] of Map.groupBy(nodes, (node) => (node.isGhost ? null : node.type))) {
    context.fillStyle = type === null ? ink.ground : colourOf(type);
    for (const node of group) {
      const { x, y, size, isGhost } = node;
      if (size < 2 && !isGhost) context.fillRect(x - size, y - size, 2 * size, 2 * size);
      else fillCircle(context, node, size);
      if (isGhost) context.stroke();
    }
  }
}

function fillCircle(context: Context, { x, y }: Dot, radius: number) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

/** In order, leaving out each that would cover an earlier one, or a large node. */
function paintLabels(context: Context, nodes: Dot[], edges: Line[], ink: Ink, across: number) {
  const avoided = nodes.length > MAX_LABELS ? [] : nodes.filter(({ size }) => size > 5);
  const taken = avoided.map(({ x, y, size }) => ({ x, y, width: size }));
  const room = taken.length + MAX_LABELS;
  const write = (whole: string, middle: number, y: number) => {
    if (taken.length >= room || middle < 0 || middle > across) return;
    const text =
      whole.length > LABEL_CHARACTERS ? `${whole.slice(0, LABEL_CHARACTERS).trim()}…` : whole;
    const width = context.measureText(text).width + 8;
    const x = Math.max(width / 2, Math.min(across - width / 2, middle));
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
  context.strokeStyle = ink.ground;
  context.fillStyle = ink.text;
  context.font = "500 12px Inter, system-ui, sans-serif";
  for (const { label, x, y, size } of nodes.slice(0, MAX_LABEL_TRIES)) {
    write(label, x, y + Math.max(4, size) + 10);
  }
  context.fillStyle = ink.muted;
  context.font = "11px Inter, system-ui, sans-serif";
  for (const { source, target, label } of edges.slice(0, MAX_LABEL_TRIES)) {
    if (!label || Math.hypot(source.x - target.x, source.y - target.y) < 70) continue;
    write(label, (source.x + target.x) / 2, (source.y + target.y) / 2);
  }
}
