import {
  Activity as ActivityIcon,
  BookOpen,
  Building2,
  Cable,
  CalendarClock,
  ClipboardCheck,
  FileText,
  GitCompare,
  KeyRound,
  Layers,
  Lightbulb,
  type LucideIcon,
  MessagesSquare,
  Plug,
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
import { Profile } from "../account/Profile";
import { Activity } from "../chain/Activity";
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
import { ThoughtGraph } from "../thoughts/ThoughtGraph";
import { Thoughts } from "../thoughts/Thoughts";
import { Connectors } from "../workspace/Connectors";
import { Templates } from "../workspace/Templates";
import { Webhooks } from "../workspace/Webhooks";
import { Workspaces } from "../workspace/Workspaces";

export interface Destination {
  path: string;
  title: string;
  icon: LucideIcon;
  view: FunctionComponent;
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
    { path: "graph", title: "Memory graph", icon: Waypoints, view: EntryGraph },
    { path: "events", title: "Events", icon: CalendarClock, view: Events },
    { path: "changelog", title: "Changelog", icon: GitCompare, view: Changelog },
    { path: "conversations", title: "Conversations", icon: MessagesSquare, view: Conversations },
  ],
  Chain: [
    { path: "audit", title: "Audit", icon: ClipboardCheck, view: Audit },
    { path: "integrity", title: "Integrity", icon: ShieldCheck, view: Integrity },
    { path: "connect", title: "Connect", icon: Plug, view: Connect },
    { path: "settings", title: "Settings", icon: Settings, view: ChainSettings },
  ],
};

export const ACCOUNT_PAGES: Destination[] = [
  { path: "chains", title: "Chains", icon: Layers, view: Chains },
  { path: "workspaces", title: "Workspaces", icon: Building2, view: Workspaces },
  { path: "connectors", title: "Connectors", icon: Cable, view: Connectors },
  { path: "webhooks", title: "Webhooks", icon: Webhook, view: Webhooks },
  { path: "templates", title: "Templates", icon: FileText, view: Templates },
  { path: "keys", title: "API keys", icon: KeyRound, view: ApiKeys },
  { path: "profile", title: "Profile", icon: UserRound, view: Profile },
];
