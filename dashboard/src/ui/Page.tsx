import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { messageOf } from "../format";
import { type Load, refresh } from "../loading";

interface Titled {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · ianagents`;
  }, [title]);
}

/** With `fills`, the content takes the whole window and does its own scrolling. */
export function Page({ title, about, actions, children, fills }: Titled & { fills?: boolean }) {
  useTitle(title);
  return (
    <div class={fills ? "page fills" : "page"}>
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {about && <p>{about}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, about, actions, children }: Titled) {
  return (
    <section class="section">
      <div class="heading">
        <div>
          <h2>{title}</h2>
          {about && <p>{about}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ icon: Icon, title, children, actions }: Titled & { icon: LucideIcon }) {
  return (
    <div class="empty">
      <Icon size={28} strokeWidth={1.5} />
      <h2>{title}</h2>
      <p>{children}</p>
      {actions && <div class="actions">{actions}</div>}
    </div>
  );
}

export type Tone = "good" | "warning" | "bad";

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** Why something could not be loaded, if it could not. */
export function Failure({ error }: { error: unknown }) {
  return error ? (
    <Notice tone="bad">
      {messageOf(error)}{" "}
      <button type="button" class="link" onClick={refresh}>
        Try again
      </button>
    </Notice>
  ) : null;
}

export function Loaded<T>(props: { from: Load<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = props.from;
  if (error) return <Failure error={error} />;
  if (data === undefined) return <div class="skeleton" role="status" aria-label="Loading" />;
  return <>{props.children(data)}</>;
}
