/** @import { Fields, Settings } from "./types.js" */
import { createPrivateKey, sign } from "node:crypto";
import { readFileSync } from "node:fs";

const TIMEOUT_MS = 30_000;

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {{error?: string, message?: string, field?: string}} failure */
  constructor(status, failure) {
    super(failure.message ?? `The memory server answered ${status}.`);
    this.status = status;
    this.code = failure.error;
    this.field = failure.field;
  }
}

/** @param {unknown} error */
export function unlessMissing(error) {
  if (!(error instanceof Refusal && error.code && error.status === 404)) throw error;
}

/** The REST API, as one agent. */
export class Server {
  #settings;
  #signingKey;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    if (!settings.signingKeyPath) return;
    this.#signingKey = createPrivateKey(readFileSync(settings.signingKeyPath));
    if (this.#signingKey.asymmetricKeyType !== "ed25519") {
      throw new Error("signingKeyPath must hold an Ed25519 private key.");
    }
  }

  /**
   * The fields that say who wrote a thought.
   * @param {string} content
   */
  authorship(content) {
    const key = this.#signingKey;
    return {
      agent_id: this.#settings.agentId,
      signing_key_id: this.#settings.signingKeyId,
      thought_signature: key && sign(null, Buffer.from(content), key).toString("base64"),
    };
  }

  /**
   * @param {string} route Such as "GET /v1/thoughts/{uuid}".
   * @param {Fields} fields For the path, and then the query or the body.
   * @param {AbortSignal} [signal]
   */
  async send(route, fields, signal) {
    const [method, template = ""] = route.split(" ");
    const rest = { ...fields };
    const path = template.replace(/\{(\w+)\}/g, (_, name) => {
      delete rest[name];
      return encodeURIComponent(String(fields[name]));
    });
    const url = new URL(this.#settings.url.replace(/\/$/, "") + path);
    for (const [name, value] of method === "GET" ? Object.entries(rest) : []) {
      // As JSON, an item may hold a comma.
      const text = Array.isArray(value) ? JSON.stringify(value) : String(value ?? "");
      if (text) url.searchParams.set(name, text);
    }
    const response = await fetch(url, {
      method,
      // Following one would turn a write into a GET, whose success would pass for the write's.
      redirect: "manual",
      headers: {
        authorization: `Bearer ${this.#settings.apiKey}`,
        "content-type": "application/json",
      },
      body: method === "GET" ? undefined : JSON.stringify(rest),
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
    }).catch((cause) => {
      throw new Error(`The memory server at ${url.origin} did not answer.`, { cause });
    });
    if (response.ok) return response;
    // A proxy's error page is not JSON.
    throw new Refusal(response.status, Object(await response.json().catch(() => ({}))));
  }

  /**
   * @template Reply
   * @param {string} route
   * @param {Fields} fields
   * @param {AbortSignal} [signal]
   */
  async json(route, fields, signal) {
    return /** @type {Reply} */ (await (await this.send(route, fields, signal)).json());
  }
}
