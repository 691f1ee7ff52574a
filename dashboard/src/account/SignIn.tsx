import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { Brand } from "../shell/Sidebar";
import { useStore } from "../store";
import { type Entered, Field, Form, Tabs } from "../ui/Form";
import { useTitle } from "../ui/Page";
import { signIn, ticket, token } from "./session";

function Gate({ title, children }: { title: string; children: ComponentChildren }) {
  useTitle(title);
  return (
    <main class="gate">
      <Brand />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

export function NewPassword({ label = "New password" }) {
  const hint = "Eight characters or more.";
  return (
    <Field
      name="password"
      label={label}
      hint={hint}
      type="password"
      autocomplete="new-password"
      required
    />
  );
}

function Credentials({ isNew = false }) {
  return (
    <>
      <Field name="email" label="Email" type="email" autocomplete="username" required />
      {isNew ? (
        <NewPassword label="Password" />
      ) : (
        <Field
          name="password"
          label="Password"
          type="password"
          autocomplete="current-password"
          required
        />
      )}
    </>
  );
}

const credentials = (entered: Entered) => ({
  email: entered("email"),
  password: entered("password"),
});

export function SignIn() {
  const [isNew, setNew] = useState(false);
  const submit = async (entered: Entered) => {
    const given = credentials(entered);
    signIn((await (isNew ? api.register(given) : api.login(given))).token);
  };
  return (
    <Gate title={isNew ? "Create an account" : "Sign in"}>
      <Form submit={isNew ? "Create account" : "Sign in"} onSubmit={submit}>
        <Credentials isNew={isNew} />
      </Form>
      <small>
        Is this your server? Run <code>ianagents owner</code> for a link that signs you in. Others
        can ask an admin to invite them, or to reset a password.{" "}
        <button type="button" class="link" onClick={() => setNew(!isNew)}>
          {isNew ? "I have an account" : "Create an account"}
        </button>
      </small>
    </Gate>
  );
}

function Dismiss() {
  return (
    <button type="button" class="link muted" onClick={() => ticket.set(null)}>
      Not now
    </button>
  );
}

export function Invitation({ secret }: { secret: string }) {
  const isSignedIn = Boolean(useStore(token));
  const [who, setWho] = useState(isSignedIn ? "known" : "new");
  const register = async (entered: Entered) => {
    const person = { password: entered("password"), displayName: entered("name") || null };
    signIn((await api.registerInvited({ token: secret, ...person })).token);
  };
  const accept = async (entered: Entered) => {
    if (!isSignedIn) token.set((await api.login(credentials(entered))).token);
    await api.acceptInvitation({ token: secret });
    ticket.set(null);
  };
  return (
    <Gate title="Join a workspace">
      <Tabs
        label="Account"
        value={who}
        onChange={setWho}
        options={[
          ["new", "I am new here"],
          ["known", "I have an account"],
        ]}
      />
      <Form key={who} submit="Join" onSubmit={who === "new" ? register : accept}>
        {who === "new" ? (
          <>
            <Field name="name" label="Your name" autocomplete="name" />
            <NewPassword label="Password" />
          </>
        ) : isSignedIn ? (
          <p class="muted">You will join with the account that is signed in here.</p>
        ) : (
          <Credentials />
        )}
      </Form>
      <Dismiss />
    </Gate>
  );
}

export function PasswordReset({ secret }: { secret: string }) {
  const submit = async (entered: Entered) =>
    signIn((await api.usePasswordReset({ token: secret, password: entered("password") })).token);
  return (
    <Gate title="Choose a new password">
      <Form submit="Set password" onSubmit={submit}>
        <NewPassword />
      </Form>
      <Dismiss />
    </Gate>
  );
}
