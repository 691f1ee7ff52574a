import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Store, useStore } from "./store";

export interface Load<T> {
  data?: T;
  error?: unknown;
}

const revision = new Store(0);

/** Loads again whatever is on the screen. Every change made from the dashboard ends with this. */
export const refresh = () => revision.set(revision.value + 1);

/** The last result stays while the next is on its way, and a late reply never replaces a newer. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[] = []): Load<T> {
  const [state, setState] = useState<Load<T>>({});
  const key = JSON.stringify([useStore(revision), inputs]);
  const turns = useRef({ asked: 0, shown: 0 }).current;
  useEffect(() => {
    const turn = ++turns.asked;
    const show = (result: Load<T>) => {
      if (turn < turns.shown) return;
      turns.shown = turn;
      setState(result);
    };
    load().then(
      (data) => show({ data }),
      (error) => show({ error }),
    );
  }, [key]);
  return state;
}

/** Runs `work`, which must not fail, now and then after each pause while the tab is visible. */
export function usePolling(work: () => unknown, milliseconds: number) {
  useLayoutEffect(() => {
    let timer: number | undefined;
    let isWanted = true;
    const poll = async () => {
      if (!document.hidden || timer === undefined) await work();
      if (isWanted) timer = window.setTimeout(poll, milliseconds);
    };
    poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, []);
}
