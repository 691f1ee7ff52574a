import type { SkillDocument } from "ianagents";
import { BookOpen, Plus } from "lucide-preact";
import { api, DASHBOARD_AGENT } from "../api";
import { commaSeparated } from "../format";
import { useLoad } from "../loading";
import { go, here, refine, useOffset, useRoute } from "../routing";
import { Button } from "../ui/Button";
import { SideBySide, useWordDiff } from "../ui/Diff";
import { ask } from "../ui/dialogs";
import { Choice, Field, SearchBox } from "../ui/Form";
import { Empty, Loaded, Notice, Page, Section } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { Badge, Copyable, Facts, Time } from "../ui/text";
import { type Chain, useChain } from "./context";

const TONES = { active: "good", deprecated: "warning", revoked: "bad" } as const;

function write(chain: Chain, old?: SkillDocument) {
  ask({
    title: old ? `New version of ${old.name}` : "New skill",
    fields: (
      <>
        {!old && <Field name="id" label="Id" placeholder="deploy-checklist" required />}
        <Field name="about" label="Description" initial={old?.description} />
        <Field name="content" label="Instructions" initial={old?.content} rows={10} required />
        <Field name="tags" label="Tags" initial={old?.tags.join(", ")} />
      </>
    ),
    submit: "Save skill",
    onSubmit: async (entered) => {
      const { skillId } = await api.uploadSkill({
        ...chain.at,
        ...(old && { name: old.name, triggers: old.triggers, format: old.format }),
        skillId: old?.skillId ?? entered("id"),
        agentId: DASHBOARD_AGENT,
        description: entered("about"),
        content: entered("content"),
        tags: commaSeparated(entered("tags"), old?.tags),
      });
      go(chain.href("skills", { skill: skillId }));
    },
  });
}

export function Skills() {
  const { skill } = useRoute().params;
  return skill ? <Skill key={skill} id={skill} /> : <SkillList />;
}

function SkillList() {
  const chain = useChain();
  const { q = "", status = "active" } = useRoute().params;
  const asked = { text: q, status: status as keyof typeof TONES, offset: useOffset() };
  const found = useLoad(() => api.searchSkills({ ...chain.at, ...asked }), [asked, chain.changes]);
  return (
    <Page
      title="Skills"
      about="Versioned instructions that agents share."
      actions={
        chain.canWrite && (
          <Button look="primary" icon={Plus} onClick={() => write(chain)}>
            New skill
          </Button>
        )
      }
    >
      <div class="toolbar">
        <SearchBox label="Search skills" value={q} onSearch={(q) => refine({ q })} />
        <Choice
          label="Status"
          value={status}
          options={Object.keys(TONES)}
          onChange={(status) => refine({ status })}
        />
      </div>
      <Loaded from={found}>
        {(page) => (
          <Rows
            items={page.skills}
            paging={page}
            idOf={(skill) => skill.skillId}
            hrefOf={(skill) => chain.href("skills", { skill })}
            empty={
              <Empty icon={BookOpen} title="No skills here">
                Write down how something is done, or have an agent call{" "}
                <code>ianagents_upload_skill</code>.
              </Empty>
            }
          >
            {(skill) => (
              <>
                <strong>{skill.name}</strong>
                <p>{skill.description}</p>
                <div class="meta">
                  <Badge>v{skill.version}</Badge>
                  <span>{skill.agentId}</span>
                  <Time at={skill.uploadedAt} />
                </div>
              </>
            )}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}

function Skill({ id }: { id: string }) {
  const chain = useChain();
  const at = { ...chain.at, skillId: id };
  const version = Number(useRoute().params.version) || undefined;
  const loaded = useLoad(async () => {
    const skill = await api.readSkill({ ...at, version });
    const before =
      skill.version > 1 && (await api.readSkill({ ...at, version: skill.version - 1 }));
    return { skill, before };
  }, [version]);
  const retire = (verb: "Deprecate" | "Revoke") =>
    ask({
      title: `${verb} ${id}?`,
      about:
        verb === "Revoke"
          ? "Agents can no longer read it."
          : "Agents are told that it is out of date.",
      fields: <Field name="reason" label="Reason" />,
      submit: verb,
      isDangerous: true,
      onSubmit: async (entered) => {
        const request = { ...at, reason: entered("reason") || null };
        await (verb === "Revoke" ? api.revokeSkill(request) : api.deprecateSkill(request));
        go(chain.href("skills"));
      },
    });
  const skill = loaded.data?.skill;
  return (
    <Page
      title={skill?.name ?? id}
      about={skill?.description}
      actions={
        skill && (
          <>
            <Choice
              label="Version"
              value={String(skill.version)}
              options={Array.from({ length: skill.latestVersion }, (_, place) => {
                const number = skill.latestVersion - place;
                return [String(number), `Version ${number}`] as const;
              })}
              onChange={(version) => go(here({ version }))}
            />
            {chain.canWrite && (
              <>
                <Button onClick={() => retire("Deprecate")}>Deprecate</Button>
                <Button look="danger" onClick={() => retire("Revoke")}>
                  Revoke
                </Button>
                <Button look="primary" onClick={() => write(chain, skill)}>
                  New version
                </Button>
              </>
            )}
          </>
        )
      }
    >
      <Loaded from={loaded}>
        {({ skill, before }) => (
          <>
            {skill.statusReason && <Notice tone="warning">{skill.statusReason}</Notice>}
            <Facts
              of={{
                Status: <Badge tone={TONES[skill.status]}>{skill.status}</Badge>,
                Author: skill.agentId,
                Uploaded: <Time at={skill.uploadedAt} />,
                Tags: skill.tags.join(", "),
                Triggers: skill.triggers.join(", "),
              }}
            />
            <Copyable label="Instructions" text={skill.content} />
            {before && <Changes before={before} after={skill} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Changes({ before, after }: { before: SkillDocument; after: SkillDocument }) {
  return (
    <Section title={`From version ${before.version} to ${after.version}`}>
      <SideBySide spans={useWordDiff(before.content, after.content)} />
    </Section>
  );
}
