import type { OpenClawPluginApi } from "openclaw/plugin-sdk/core";

type EngineFactory = Parameters<OpenClawPluginApi["registerContextEngine"]>[1];

export type ContextEngine = Awaited<ReturnType<EngineFactory>>;
export type Logger = OpenClawPluginApi["logger"];
export type Fields = Record<string, unknown>;

export interface Settings {
  url: string;
  apiKey: string;
  chainKey: string;
  otherChains: string[];
  agentId: string;
  signingKeyId?: string;
  signingKeyPath?: string;
  capture: boolean;
  summaryDays: number;
  maxMemoryCharacters: number;
  recallTimeoutMs: number;
  cacheSeconds: number;
}

/** What the plugin reads of the host's many kinds of message. */
export interface Message {
  role: string;
  content?: unknown;
  timestamp?: number | string;
  provenance?: { kind?: string };
  __openclaw?: {
    senderId?: string;
    senderName?: string;
    senderIsOwner?: boolean;
    transport?: { channel?: string };
  };
}

export interface Session {
  sessionKey?: string;
  sessionId?: string;
}

/** Who wrote a message, as far as the host says. */
export interface Sender {
  id?: string;
  channel?: string;
  isOwner?: boolean;
}

/** What the plugin reads of the server's thoughts. */
export interface Thought {
  uuid: string;
  thought_type: string;
  content: string;
  tags: string[];
  created_at: string;
  occurred_at: string | null;
}

export interface Activated {
  activated: (Thought & { activation: number })[];
  pinned: Thought[];
}

/** A line of operations.json. */
export interface Operation {
  name: string;
  description: string;
  route: string;
  readsOnly: boolean;
  takesPeer: boolean;
  properties: Fields;
  required: string[];
}

/** Whom the model is answering when it calls a tool. */
export interface Asker {
  peer: string;
  isOwner: boolean;
}
