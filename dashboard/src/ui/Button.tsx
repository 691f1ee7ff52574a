import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { report } from "./toasts";

interface Props {
  /** The button is busy until a returned promise settles, and a failure becomes a toast. */
  onClick: () => unknown;
  look?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** Needed when there is only an icon. */
  label?: string;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({ onClick, look, icon: Icon, label, disabled, children }: Props) {
  const [isBusy, setBusy] = useState(false);
  const click = async () => {
    if (isBusy) return;
    setBusy(true);
    await report(onClick);
    setBusy(false);
  };
  return (
    <button
      type="button"
      class={`button ${look ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      aria-busy={isBusy}
      title={label}
      disabled={disabled}
      onClick={click}
    >
      {Icon && <Icon size={15} />}
      {children}
    </button>
  );
}
