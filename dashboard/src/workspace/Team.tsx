import type { Member } from "ianagents";
import { TierField } from "../account/ApiKeys";
import { TIERS, type Tier, useAccount } from "../account/context";
import { api } from "../api";
import { useLoad } from "../loading";
import { Button } from "../ui/Button";
import { ask, confirm, showOnce } from "../ui/dialogs";
import { Choice, Field } from "../ui/Form";
import { Loaded, Section } from "../ui/Page";
import { Table } from "../ui/Table";
import { Badge, Time } from "../ui/text";
import { change, toast } from "../ui/toasts";
import type { InWorkspace } from "./Workspace";

export function Members({ at, isAdmin }: InWorkspace & { isAdmin: boolean }) {
  const { user } = useAccount();
  const team = useLoad(() => api.listMembers(at));
  const canChange = (member: Member) => isAdmin && !member.isOwner && member.userId !== user.id;
  const setTier = ({ userId }: Member, tier: Tier) =>
    change(api.setMemberTier({ ...at, userId, tier }), "Tier changed");
  const reset = async ({ userId }: Member) => {
    const { url } = await api.resetMemberPassword({ ...at, userId });
    showOnce("Reset link", url, "It is good for a day.");
  };
  const remove = ({ userId, email }: Member) =>
    confirm(`Remove ${email}?`, "The keys that they made here are revoked.", "Remove", async () => {
      const { revokedKeys } = await api.removeMember({ ...at, userId });
      if (revokedKeys.length) toast(`Revoked: ${revokedKeys.join(", ")}`);
    });
  return (
    <Section title="Members">
      <Loaded from={team}>
        {({ members }) => (
          <Table
            rows={members}
            columns={{
              Name: (member) => <strong>{member.displayName}</strong>,
              Email: (member) => member.email,
              Tier: (member) =>
                canChange(member) ? (
                  <Choice<Tier>
                    label={`Tier of ${member.email}`}
                    value={member.tier as Tier}
                    options={TIERS}
                    onChange={(tier) => setTier(member, tier)}
                  />
                ) : (
                  <Badge>{member.isOwner ? "owner" : member.tier}</Badge>
                ),
            }}
            actions={(member) =>
              canChange(member) && (
                <>
                  <Button onClick={() => reset(member)}>Reset password</Button>
                  <Button look="danger" onClick={() => remove(member)}>
                    Remove
                  </Button>
                </>
              )
            }
          />
        )}
      </Loaded>
    </Section>
  );
}

export function Invitations({ at }: InWorkspace) {
  const open = useLoad(() => api.listInvitations(at));
  const invite = () =>
    ask({
      title: "Invite someone",
      about: "The server sends no email. You get a link to pass on.",
      fields: (
        <>
          <Field name="email" label="Email" type="email" required />
          <TierField />
        </>
      ),
      submit: "Make a link",
      onSubmit: async (entered) => {
        const { url } = await api.invite({
          ...at,
          email: entered("email"),
          tier: entered<Tier>("tier"),
        });
        showOnce("Invitation link", url, "It is good for one use within seven days.");
      },
    });
  return (
    <Section title="Invitations" actions={<Button onClick={invite}>Invite</Button>}>
      <Loaded from={open}>
        {({ invitations }) => (
          <Table
            rows={invitations}
            empty={<p class="muted">None is waiting to be accepted.</p>}
            columns={{
              Email: (each) => each.email,
              Tier: (each) => <Badge>{each.tier}</Badge>,
              Expires: (each) => <Time at={each.expiresAt} />,
            }}
            actions={({ id }) => (
              <Button onClick={() => change(api.withdrawInvitation({ ...at, id }), "Withdrawn")}>
                Withdraw
              </Button>
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}
