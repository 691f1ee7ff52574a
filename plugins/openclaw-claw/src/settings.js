/** @import { Settings } from "./types.js" */

export const PLUGIN_ID = "ianagents-claw";

/**
 * The host has already checked `given` against the manifest's schema.
 * @param {Partial<Settings>} given
 * @returns {Settings}
 */
export function readSettings(given) {
  const apiKey = given.apiKey ?? process.env.IANAGENTS_API_KEY;
  if (!apiKey) throw new Error("Set apiKey in the plugin's config, or IANAGENTS_API_KEY.");
  if (!given.signingKeyId !== !given.signingKeyPath) {
    throw new Error("Set both signingKeyId and signingKeyPath, or neither.");
  }
  return {
    url: process.env.IANAGENTS_URL || "http://127.0.0.1:8470",
    apiKey,
    chainKey: "openclaw",
    otherChains: [],
    agentId: "openclaw",
    capture: true,
    summaryDays: 30,
    maxMemoryCharacters: 6000,
    recallTimeoutMs: 3000,
    cacheSeconds: 300,
    ...given,
  };
}
