import { messageOf } from "../format";
import { refresh } from "../loading";
import { Store, useStore } from "../store";

const shown = new Store<{ text: string; isError: boolean } | null>(null);

export function toast(text: string, isError = false) {
  const mine = { text, isError };
  shown.set(mine);
  setTimeout(() => shown.value === mine && shown.set(null), isError ? 8000 : 3000);
}

/** Runs work whose failure has no better place to be shown. */
export async function report(work: () => unknown) {
  try {
    await work();
  } catch (error) {
    toast(messageOf(error), true);
  }
}

/** Waits for a change to be made, says so, and brings the screen up to date. */
export async function change(made: Promise<unknown>, confirmation: string) {
  try {
    await made;
    toast(confirmation);
  } finally {
    refresh();
  }
}

export function Toast() {
  const current = useStore(shown);
  return (
    <div class="toasts" role="status">
      {current && <p class={current.isError ? "toast failed" : "toast"}>{current.text}</p>}
    </div>
  );
}
