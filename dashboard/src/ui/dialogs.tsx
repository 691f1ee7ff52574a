import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Store, useStore } from "../store";
import { Button } from "./Button";
import { Form, type FormProps } from "./Form";
import { Copyable } from "./text";

interface Opened {
  id: number;
  title: string;
  body: ComponentChildren;
}

const opened = new Store<Opened | null>(null);
let lastId = 0;

export const closeDialog = () => opened.set(null);

export function openDialog(title: string, body: ComponentChildren) {
  opened.set({ id: ++lastId, title, body });
}

interface Question extends Pick<FormProps, "submit" | "onSubmit" | "isDangerous"> {
  title: string;
  about?: string;
  fields?: ComponentChildren;
}

/** A form in a dialog. It closes on success, unless `onSubmit` has opened another in its place. */
export function ask({ title, about, fields, onSubmit, ...form }: Question) {
  const id = lastId + 1;
  openDialog(
    title,
    <Form
      {...form}
      beside={<Button onClick={closeDialog}>Cancel</Button>}
      onSubmit={async (entered) => {
        await onSubmit(entered);
        if (opened.value?.id === id) closeDialog();
      }}
    >
      {about && <p class="muted">{about}</p>}
      {fields}
    </Form>,
  );
}

export function confirm(title: string, about: string, submit: string, onSubmit: () => unknown) {
  ask({ title, about, submit, onSubmit, isDangerous: true });
}

export function showOnce(title: string, secret: string, about = "") {
  openDialog(
    title,
    <div class="form">
      <p class="muted">Copy it now: it is shown only this once. {about}</p>
      <Copyable label={title} text={secret} />
      <div class="actions">
        <Button look="primary" onClick={closeDialog}>
          Done
        </Button>
      </div>
    </div>,
  );
}

export function DialogHost() {
  const current = useStore(opened);
  return current && <Dialog key={current.id} {...current} />;
}

function Dialog({ id, title, body }: Opened) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={() => opened.value?.id === id && closeDialog()}
    >
      <h2>{title}</h2>
      {body}
      <Button look="quiet" icon={X} label="Close" onClick={closeDialog} />
    </dialog>
  );
}
