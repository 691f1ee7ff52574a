import type { Camera } from "./camera";
import type { EdgeLook, Network, Node, NodeLook } from "./network";

/** What there is to paint. A node is known by its place in the list, which has the largest first. */
export interface Drawing {
  nodes: NodeLook[];
  edges: (EdgeLook & { source: number; target: number })[];
}

/** How it is seen at one moment. */
export interface Sight {
  /** The x and y of each node in turn. */
  places: Float32Array;
  camera: Camera;
  width: number;
  height: number;
  /** Device pixels to one of CSS. */
  density: number;
  isDark: boolean;
  /** The node that is pointed at or selected. All but its neighbours fade. */
  focus?: number;
  /** How brightly each node glows, from 0 to 1. When there are any, the rest fade. */
  glows: [node: number, glow: number][];
}

export interface Picture {
  bitmap: ImageBitmap;
  camera: Camera;
  width: number;
}

/**
 * A worker paints, as often as it can. Between its pictures the last one is moved and scaled with
 * the camera, so the camera keeps to the screen's pace however long a picture takes.
 */
export class Painter {
  readonly canvas = document.createElement("canvas");
  #screen = this.canvas.getContext("bitmaprenderer") as ImageBitmapRenderingContext;
  #worker = new Worker("dashboard/painter.worker.js", { type: "module" });
  /** The network's list of nodes, as the worker last had it. */
  #sent?: Node[];
  #shownFrom?: Camera;
  #wanted?: Omit<Sight, "places">;
  #isBusy = false;
  #isBehind = false;

  constructor(
    readonly network: Network,
    onBehind: () => void,
  ) {
    this.#worker.onmessage = ({ data: { bitmap, camera, width } }: MessageEvent<Picture>) => {
      Object.assign(this.canvas, { width: bitmap.width, height: bitmap.height });
      this.#screen.transferFromImageBitmap(bitmap);
      this.canvas.style.width = `${width}px`;
      [this.#shownFrom, this.#isBusy] = [camera, false];
      this.#align();
      if (this.#isBehind) onBehind();
    };
  }

  close() {
    this.#worker.terminate();
  }

  /** If the worker is busy, `onBehind` is called once it is free. */
  show(sight: Omit<Sight, "places">) {
    [this.#wanted, this.#isBehind] = [sight, this.#isBusy];
    this.#align();
    if (this.#isBusy) return;
    this.#isBusy = true;
    const nodes = this.network.largestFirst;
    if (nodes !== this.#sent) this.#worker.postMessage(drawingOf(this.network));
    this.#sent = nodes;
    const places = new Float32Array(2 * nodes.length);
    for (const { place, x, y } of nodes) {
      places[2 * place] = x;
      places[2 * place + 1] = y;
    }
    this.#worker.postMessage({ ...sight, places } satisfies Sight, [places.buffer]);
  }

  #align() {
    const [from, to] = [this.#shownFrom, this.#wanted?.camera];
    if (!from || !to) return;
    const k = to.k / from.k;
    const [x, y] = [to.x - k * from.x, to.y - k * from.y];
    this.canvas.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  }
}

function drawingOf({ largestFirst, edges }: Network): Drawing {
  return {
    nodes: largestFirst.map(({ label, type, radius, isGhost }) => ({
      label,
      type,
      radius,
      isGhost,
    })),
    edges: [...edges.values()].map(({ source, target, label, isFaint, isMutual }) => ({
      source: source.place,
      target: target.place,
      label,
      isFaint,
      isMutual,
    })),
  };
}
