/** A point of the layout is on the screen at `k` times its place, plus `x` and `y`. */
export interface Camera {
  x: number;
  y: number;
  k: number;
}

const MARGIN = 40;

/** Nodes grow and shrink less than the distances between them. */
export const radiusOn = ({ k }: Camera, radius: number) =>
  Math.max(1.2, radius * Math.min(1.5 * k, Math.sqrt(k)));

export const isOnScreen = (x: number, y: number, screen: { width: number; height: number }) =>
  x > -MARGIN && y > -MARGIN && x < screen.width + MARGIN && y < screen.height + MARGIN;
