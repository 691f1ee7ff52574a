import { Maximize, Minus, Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../format";
import { useStore } from "../store";
import { systemIsDark, theme } from "../theme";
import { Button } from "../ui/Button";
import { Type } from "../ui/text";
import { Scene } from "./scene";

const ZOOM_STEP = 1.4;
const MOVES: Partial<Record<string, [x: number, y: number, scale?: number]>> = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80],
  "+": [0, 0, ZOOM_STEP],
  "-": [0, 0, 1 / ZOOM_STEP],
};
const LEGEND_TYPES = 10;

export function useScene() {
  const [scene] = useState(() => new Scene());
  useEffect(() => {
    const repaint = () => scene.repaint();
    const stopWatching = theme.watch(repaint);
    systemIsDark.addEventListener("change", repaint);
    return () => {
      stopWatching();
      systemIsDark.removeEventListener("change", repaint);
      scene.close();
    };
  }, []);
  return scene;
}

interface Props {
  scene: Scene;
  label: string;
  /** A click on the background selects nothing. */
  onSelect: (id: string | undefined) => void;
  children?: ComponentChildren;
}

export function Stage({ scene, label, onSelect, children }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const { nodes, edges, types } = useStore(scene.network.summary);
  const { view } = scene;
  view.onclick = (event) => onSelect(scene.nodeAt(event)?.id);
  useLayoutEffect(() => {
    Object.assign(view, { tabIndex: 0, role: "application", className: "view" });
    view.ariaLabel = `${label}. Arrows pan, and plus and minus zoom.`;
    view.onkeydown = (event) => {
      const move = MOVES[event.key];
      if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      scene.move(...move);
    };
    holder.current?.append(view);
  }, []);
  return (
    <div class="stage">
      <div class="scene">
        <div ref={holder} />
        <div class="actions">
          <Button icon={Plus} label="Zoom in" onClick={() => scene.move(0, 0, ZOOM_STEP)} />
          <Button icon={Minus} label="Zoom out" onClick={() => scene.move(0, 0, 1 / ZOOM_STEP)} />
          <Button icon={Maximize} label="Fit to the window" onClick={() => scene.fit()} />
        </div>
      </div>
      <div class="meta">
        {types.slice(0, LEGEND_TYPES).map((type) => (
          <Type key={type} name={type} />
        ))}
        <span>
          {count(nodes, "node")}, {count(edges, "edge")}
        </span>
      </div>
      {children}
    </div>
  );
}
