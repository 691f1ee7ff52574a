import type { Drawing, Picture, Sight } from "./painter";
import { type Dot, type Line, paint } from "./painting";

const canvas = new OffscreenCanvas(1, 1);
const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
let nodes: Dot[] = [];
let edges: Line[] = [];

function keep(drawing: Drawing) {
  nodes = drawing.nodes.map((node) => ({ ...node, x: 0, y: 0, size: 0, isInView: false }));
  edges = drawing.edges.map((edge) => ({
    ...edge,
    source: nodes[edge.source] as Dot,
    target: nodes[edge.target] as Dot,
  }));
}

function pictureOf(sight: Sight): Picture {
  const { camera, width, height, density } = sight;
  const [across, down] = [Math.ceil(width * density), Math.ceil(height * density)];
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  context.setTransform(density, 0, 0, density, 0, 0);
  paint(context, nodes, edges, sight);
  return { bitmap: canvas.transferToImageBitmap(), camera, width: across / density };
}

self.onmessage = ({ data }: MessageEvent<Drawing | Sight>) => {
  if ("nodes" in data) return keep(data);
  const picture = pictureOf(data);
  postMessage(picture, { transfer: [picture.bitmap] });
};
