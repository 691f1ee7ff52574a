import {
  Activity as ActivityIcon,
  BookOpen,
  Bot,
  Building2,
  Cable,
  CalendarClock,
  ClipboardCheck,
  FileText,
  Gauge,
  GitCompare,
  KeyRound,
  Layers,
  Lightbulb,
  type LucideIcon,
  MessagesSquare,
  Plug,
  ScrollText,
  Settings,
  ShieldCheck,
  Tag,
  UserRound,
  Waypoints,
  Webhook,
  Zap,
} from "lucide-preact";
import type { FunctionComponent } from "preact";
import { ApiKeys } from "../account/ApiKeys";
import type { Account, NamedChain } from "../account/context";
import { Profile } from "../account/Profile";
import { Activity } from "../chain/Activity";
import { Agents } from "../chain/Agents";
import { Audit } from "../chain/Audit";
import { ChainSettings } from "../chain/ChainSettings";
import { Chains } from "../chain/Chains";
import { Connect } from "../chain/Connect";
import { Integrity } from "../chain/Integrity";
import { Skills } from "../chain/Skills";
import { Tags } from "../chain/Tags";
import { Changelog } from "../project/Changelog";
import { Conversations } from "../project/Conversations";
import { EntryGraph } from "../project/EntryGraph";
import { Events } from "../project/Events";
import { AdminLog } from "../server/AdminLog";
import { Plans } from "../server/Plans";
import { ThoughtGraph } from "../thoughts/ThoughtGraph";
import { Thoughts } from "../thoughts/Thoughts";
import { Connectors } from "../workspace/Connectors";
import { Templates } from "../workspace/Templates";
import { Webhooks } from "../workspace/Webhooks";
import { Workspaces } from "../workspace/Workspaces";

interface Destination {
  path: string;
  title: string;
  icon: LucideIcon;
  view: FunctionComponent;
  /** An admin of the chain's workspace, or the server's owner. */
  onlyFor?: "admin" | "owner";
}

/** Under `chains/<chain>/`, by their heading in the sidebar. */
export const CHAIN_PAGES: Record<string, Destination[]> = {
  Memory: [
    { path: "thoughts", title: "Thoughts", icon: Lightbulb, view: Thoughts },
    { path: "associations", title: "Associations", icon: Zap, view: ThoughtGraph },
    { path: "activity", title: "Activity", icon: ActivityIcon, view: Activity },
    { path: "tags", title: "Tags", icon: Tag, view: Tags },
    { path: "skills", title: "Skills", icon: BookOpen, view: Skills },
  ],
  "Project memory": [
    { path: "graph", title: "Memory graph", icon: Waypoints, view: EntryGraph, onlyFor: "admin" },
    { path: "events", title: "Events", icon: CalendarClock, view: Events, onlyFor: "admin" },
    { path: "changelog", title: "Changelog", icon: GitCompare, view: Changelog, onlyFor: "admin" },
    { path: "conversations", title: "Conversations", icon: MessagesSquare, view: Conversations },
  ],
  Chain: [
    { path: "agents", title: "Agents", icon: Bot, view: Agents },
    { path: "audit", title: "Audit", icon: ClipboardCheck, view: Audit },
    { path: "integrity", title: "Integrity", icon: ShieldCheck, view: Integrity },
    { path: "connect", title: "Connect", icon: Plug, view: Connect },
    { path: "settings", title: "Settings", icon: Settings, view: ChainSettings, onlyFor: "admin" },
  ],
};

export const OTHER_PAGES: Record<string, Destination[]> = {
  Account: [
    { path: "chains", title: "Chains", icon: Layers, view: Chains },
    { path: "workspaces", title: "Workspaces", icon: Building2, view: Workspaces },
    { path: "connectors", title: "Connectors", icon: Cable, view: Connectors },
    { path: "webhooks", title: "Webhooks", icon: Webhook, view: Webhooks },
    { path: "templates", title: "Templates", icon: FileText, view: Templates },
    { path: "keys", title: "API keys", icon: KeyRound, view: ApiKeys },
    { path: "profile", title: "Profile", icon: UserRound, view: Profile },
  ],
  Server: [
    { path: "plans", title: "Plans", icon: Gauge, view: Plans, onlyFor: "owner" },
    { path: "admin-log", title: "Admin log", icon: ScrollText, view: AdminLog, onlyFor: "owner" },
  ],
};

export const isOpenTo =
  ({ user }: Account, chain?: NamedChain) =>
  ({ onlyFor }: Destination) =>
    !onlyFor || (onlyFor === "owner" ? user.isOwner : chain?.tier === "admin");
