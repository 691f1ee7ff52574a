/** @import { Session } from "./types.js" */
import { ifAlone, isHome, NOBODY, peerOf } from "./peers.js";

const REMEMBERED = 1000;

/**
 * Who is being answered in a session that all direct chats share. The host does not tell a
 * context engine. But it makes an engine for each turn, then asks for the tools in the sender's
 * name, and only then assembles the prompt.
 */
export class Speakers {
  /** @type {{number: number, sessionKey?: string, peer: string}[]} */
  #noted = [];
  #count = 0;

  /** Call when the host asks for tools. @param {Session} session @param {string} peer */
  note(session, peer) {
    if (!isHome(session)) return;
    this.#noted.push({ number: this.#count++, sessionKey: session.sessionKey, peer });
    if (this.#noted.length > REMEMBERED) this.#noted.shift();
  }

  /**
   * Call when a turn begins. The result gives its speaker: the one whom the host has named last,
   * unless it has named another since the turn began.
   * @returns {(session: Session) => string}
   */
  watchTurn() {
    const first = this.#count;
    return (session) => {
      if (!isHome(session)) return peerOf(session);
      const named = this.#noted
        .filter((each) => each.number >= first && each.sessionKey === session.sessionKey)
        .map((each) => each.peer);
      return ifAlone(named.at(-1) ?? NOBODY, named);
    };
  }
}
