import { openPalette } from "./Palette";

const find = (selector: string) => document.querySelector<HTMLElement>(selector);

function moveAmongRows(step: number) {
  const rows = [...document.querySelectorAll<HTMLElement>(".page a.row")];
  const from =
    rows.find((row) => row === document.activeElement) ?? find(".row[aria-current=true]");
  const next = rows[from ? rows.indexOf(from) + step : 0];
  next?.focus();
  if (find(".panel")) next?.click();
}

const KEYS: Partial<Record<string, () => void>> = {
  "/": () => find("main [type=search]")?.focus(),
  j: () => moveAmongRows(1),
  k: () => moveAmongRows(-1),
  n: () => find(".page > .heading .primary")?.click(),
  Escape: () => find(".panel-top button")?.click(),
};

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    if (!find(".shell") || find("dialog")) return;
    const isCommand = event.metaKey || event.ctrlKey;
    const isTyping =
      event.target instanceof Element && event.target.matches("input,textarea,select");
    const plain = isCommand || isTyping || event.altKey ? undefined : KEYS[event.key];
    const action = isCommand && event.key === "k" ? openPalette : plain;
    if (action) {
      event.preventDefault();
      action();
    }
  });
}
