import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { messageOf } from "../format";
import { refresh } from "../loading";
import { Notice } from "./Page";
import { report } from "./toasts";

/** What was entered in the field of this name, or "". */
export type Entered = <T extends string = string>(name: string) => NoInfer<T>;

export interface FormProps {
  submit: string;
  onSubmit: (entered: Entered) => unknown;
  isDangerous?: boolean;
  beside?: ComponentChildren;
  children?: ComponentChildren;
}

/** A refusal is shown in place, and what was typed stays. */
export function Form({ submit, onSubmit, isDangerous, beside, children }: FormProps) {
  const [error, setError] = useState<unknown>();
  const [isBusy, setBusy] = useState(false);
  const send = async (form: HTMLFormElement) => {
    const data = new FormData(form);
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit(<T extends string>(name: string) => (data.get(name) ?? "") as T);
      for (const secret of form.querySelectorAll<HTMLInputElement>("[type=password]")) {
        secret.value = "";
      }
      refresh();
    } catch (refusal) {
      setError(refusal);
    }
    setBusy(false);
  };
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) send(event.currentTarget);
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) {
          event.preventDefault();
          event.currentTarget.requestSubmit();
        }
      }}
    >
      {children}
      {error ? <Notice tone="bad">{messageOf(error)}</Notice> : null}
      <div class="actions">
        {beside}
        <button
          type="submit"
          class={isDangerous ? "button destroys" : "button primary"}
          aria-busy={isBusy}
        >
          {submit}
        </button>
      </div>
    </form>
  );
}

/** Values, or values with their labels. */
type Options = readonly (string | readonly [value: string, label: string])[];

const optionsOf = (options: Options, chosen?: string) =>
  options.map((option) => {
    const [value, label] = typeof option === "string" ? [option, option] : option;
    return (
      <option key={value} value={value} {...(chosen === value && { defaultSelected: true })}>
        {label}
      </option>
    );
  });

interface FieldProps {
  name: string;
  label: string;
  hint?: string;
  initial?: string | number | null;
  required?: boolean;
  placeholder?: string;
  type?: "email" | "password" | "url" | "number";
  autocomplete?: string;
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a select. */
  options?: Options;
}

export function Field({ label, hint, initial, rows, options, type, ...shared }: FieldProps) {
  const id = useId();
  const defaultValue = String(initial ?? "");
  const control = { id, autocomplete: "off", "aria-describedby": hint && `${id}-hint`, ...shared };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...control}>{optionsOf(options, defaultValue)}</select>
      ) : rows ? (
        <textarea {...control} rows={rows} defaultValue={defaultValue} />
      ) : (
        <input {...control} type={type as "text"} step="any" defaultValue={defaultValue} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A select that acts at once, outside any form. A failure becomes a toast. */
export function Choice<T extends string>(props: {
  label: string;
  value: T;
  options: Options;
  disabled?: boolean;
  onChange: (value: T) => unknown;
}) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      disabled={props.disabled}
      onChange={({ currentTarget: { value } }) => report(() => props.onChange(value as T))}
    >
      {optionsOf(props.options)}
    </select>
  );
}

/** Reports what is typed once the typing pauses. The `/` key goes to a page's first one. */
export function SearchBox(props: {
  label: string;
  value?: string;
  onSearch: (text: string) => void;
}) {
  const [typed, setTyped] = useState<string>();
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={typed ?? props.value ?? ""}
      onInput={({ currentTarget: { value } }) => {
        setTyped(value);
        clearTimeout(timer.current);
        timer.current = window.setTimeout(() => {
          props.onSearch(value);
          setTyped(undefined);
        }, 200);
      }}
    />
  );
}

export function Tabs<T extends string>(props: {
  label: string;
  value: T;
  options: readonly (readonly [T, string])[];
  onChange: (value: T) => void;
}) {
  return (
    <fieldset class="tabs" aria-label={props.label}>
      {props.options.map(([value, label]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </fieldset>
  );
}

/** For the routes that would replace what has that name. */
export function requireNewName(name: string, taken: { name: string }[]) {
  if (taken.some((each) => each.name === name.trim())) {
    throw new Error("That name is taken. Edit the one that has it, or choose another.");
  }
}
