import { api } from "../api";
import { useStore } from "../store";
import { theme } from "../theme";
import { Button } from "../ui/Button";
import { ask, showOnce } from "../ui/dialogs";
import { type Entered, Field, Form, Tabs } from "../ui/Form";
import { Page, Section } from "../ui/Page";
import { Badge } from "../ui/text";
import { change, toast } from "../ui/toasts";
import { useAccount } from "./context";
import { NewPassword } from "./SignIn";
import { signIn } from "./session";

async function setPassword(entered: Entered) {
  const { token } = await api.updateProfile({ password: entered("password") });
  if (token) signIn(token);
  toast("Password set");
}

const resetSomeonesPassword = () =>
  ask({
    title: "Reset a password",
    fields: <Field name="email" label="Their email" type="email" required />,
    submit: "Make a link",
    onSubmit: async (entered) => {
      const { url } = await api.resetAnyPassword({ email: entered("email") });
      showOnce("Reset link", url, "It is good for a day.");
    },
  });

export function Profile() {
  const { user } = useAccount();
  const save = (changes: Parameters<typeof api.updateProfile>[0]) =>
    change(api.updateProfile(changes), "Saved");
  return (
    <Page title="Profile" about="Your account and its settings.">
      <Section title="You">
        <Form
          submit="Save profile"
          onSubmit={(entered) => save({ displayName: entered("name"), email: entered("email") })}
        >
          <Field name="name" label="Name" initial={user.displayName} required />
          <Field name="email" label="Email" type="email" initial={user.email} required />
        </Form>
      </Section>
      <Section title="Password" about="Setting one signs you out everywhere else.">
        <Form submit="Set password" onSubmit={setPassword}>
          <NewPassword />
        </Form>
      </Section>
      <Section
        title="OpenAI key"
        about="For conversations, ingest and reflection. It is stored encrypted."
        actions={user.hasOpenaiKey && <Badge tone="good">A key is stored</Badge>}
      >
        <Form
          submit="Save key"
          onSubmit={(entered) => save({ openaiApiKey: entered("key").trim() })}
          beside={
            user.hasOpenaiKey && (
              <Button look="danger" onClick={() => save({ openaiApiKey: "" })}>
                Remove key
              </Button>
            )
          }
        >
          <Field name="key" label="API key" type="password" placeholder="sk-…" required />
        </Form>
      </Section>
      <Section title="Theme">
        <Tabs
          label="Theme"
          value={useStore(theme) ?? ""}
          onChange={(chosen) => theme.set(chosen || null)}
          options={[
            ["", "System"],
            ["light", "Light"],
            ["dark", "Dark"],
          ]}
        />
      </Section>
      {user.isOwner && (
        <Section
          title="Other accounts"
          about="As the server's owner, you can let anyone back in."
          actions={<Button onClick={resetSomeonesPassword}>Reset a password</Button>}
        />
      )}
    </Page>
  );
}
