import { Check, Copy } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import { useRef, useState } from "preact/hooks";
import { colourOf } from "../colours";
import { ago, moment } from "../format";
import { Button } from "./Button";
import type { Tone } from "./Page";
import { toast } from "./toasts";

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={moment(at)}>
      {ago(at)}
    </time>
  );
}

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Type({ name }: { name: string }) {
  return (
    <span class="type" style={{ "--colour": colourOf(name) }}>
      {name}
    </span>
  );
}

export function Hash({ of }: { of: string | null | undefined }) {
  return of ? <code class="hash">{of}</code> : <span class="muted">None</span>;
}

/** Names and values. Those with nothing to show are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const shown = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {shown.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function Figures({ of }: { of: Record<string, number | string> }) {
  return (
    <dl class="figures">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value.toLocaleString()}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Meter({ share, colour }: { share: number; colour?: string }) {
  const width = `${Math.max(0, Math.min(1, share)) * 100}%`;
  return (
    <span class="meter">
      <span style={{ width, background: colour }} />
    </span>
  );
}

export function Json({ of }: { of: unknown }) {
  return <pre>{JSON.stringify(of, null, 2)}</pre>;
}

export function Copyable({ label, text }: { label: string; text: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();
  const copy = async () => {
    // Browsers give no clipboard to a page served over plain HTTP from another machine.
    if (!isSecureContext && block.current) {
      getSelection()?.selectAllChildren(block.current);
      return toast("Selected. Copy it with your keyboard.");
    }
    await navigator.clipboard.writeText(text);
    setCopied(text);
  };
  return (
    <div class="copyable">
      <pre ref={block}>{text}</pre>
      <Button icon={copied === text ? Check : Copy} label={`Copy: ${label}`} onClick={copy} />
    </div>
  );
}
