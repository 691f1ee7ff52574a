import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { go, here } from "../routing";
import { Button } from "./Button";

/** The detail of whatever the address's `param` names. The page beside it stays usable. */
export function Panel(props: { title: string; param: string; children: ComponentChildren }) {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    return () => {
      const isFocused = panel.current?.contains(document.activeElement);
      if (isFocused && opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <aside class="panel" ref={panel} tabIndex={-1} aria-label={props.title}>
      <div class="panel-top">
        <h2>{props.title}</h2>
        <Button
          look="quiet"
          icon={X}
          label="Close panel"
          onClick={() => go(here({ [props.param]: null }))}
        />
      </div>
      <div class="panel-body">{props.children}</div>
    </aside>
  );
}
