import { diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";

interface Span {
  op: "equal" | "delete" | "insert";
  text: string;
}

// Past this, two long texts are shown as wholly different rather than freezing the page.
const PATIENCE_MS = 300;

export function useWordDiff(before: string, after: string): Span[] {
  return useMemo(() => {
    const parts = diffWordsWithSpace(before, after, { timeout: PATIENCE_MS }) ?? [
      { value: before, added: false, removed: true },
      { value: after, added: true, removed: false },
    ];
    return parts.map(({ value, added, removed }) => ({
      op: added ? "insert" : removed ? "delete" : "equal",
      text: value,
    }));
  }, [before, after]);
}

/** Both texts in one, or with `without`, only the other side. */
export function Marked({ spans, without }: { spans: readonly Span[]; without?: Span["op"] }) {
  return (
    <p class="prose">
      {spans.map(({ op, text }, place) => {
        if (op === without) return null;
        if (op === "equal") return text;
        return op === "delete" ? <del key={place}>{text}</del> : <ins key={place}>{text}</ins>;
      })}
    </p>
  );
}

export function SideBySide({ spans }: { spans: readonly Span[] }) {
  return (
    <div class="sides">
      <Marked spans={spans} without="insert" />
      <Marked spans={spans} without="delete" />
    </div>
  );
}
