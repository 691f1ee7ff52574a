/** Gives a turn its type from cue phrases, in English and Spanish. */

/** @param {string[]} phrases */
const anyOf = (...phrases) => new RegExp(`(?<!\\p{L})(?:${phrases.join("|")})(?!\\p{L})`, "iu");

/** The first that matches wins. */
const CUES = Object.entries({
  Mistake: anyOf("my mistake|i was wrong|i made a mistake", "me equivoqué|error mío|mi error"),
  LessonLearned: anyOf(
    "lesson learned|the lesson is|(?:i|we) learned",
    "lección aprendida|aprendí|aprendimos",
  ),
  Constraint: anyOf(
    "must not|mustn['’]t|must (?:never|always)|not allowed|(?:don['’]t|do not) ever",
    "prohibido|(?:no|nunca|siempre) deb(?:es|emos)|no se permite",
  ),
  Decision: anyOf(
    "(?:i|we)(?:['’]ve| have)? decided|let['’]s go with|(?:i|we)['’]ll go with",
    "decidí|decidimos|(?:he|hemos) decidido",
  ),
  PreferenceUpdate: anyOf(
    "i prefer|i['’]d rather|my favou?rite|from now on|i (?:don['’]t )?like",
    "prefiero|me gustan?|mi favorit[oa]|a partir de ahora",
  ),
  Insight: anyOf(
    "turns out|i reali[sz]ed|the root cause",
    "resulta que|me di cuenta|la causa raíz",
  ),
});

/**
 * A question states nothing, so it gives no cue.
 * @param {string} text
 */
export function classify(text) {
  const statements = text.split(/(?<=[.!?\n])/).filter((sentence) => !sentence.endsWith("?"));
  return CUES.find(([, cue]) => statements.some((each) => cue.test(each)))?.[0] ?? "Summary";
}
