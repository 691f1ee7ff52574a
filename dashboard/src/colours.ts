const HUES: Record<string, number> = {
  entity: 275,
  place: 160,
  thing: 65,
  Decision: 275,
  Constraint: 55,
  Insight: 195,
  LessonLearned: 150,
  Mistake: 22,
  Correction: 350,
  Plan: 245,
  Fact: 110,
  PreferenceUpdate: 315,
};

/** Types are an open set, so one that is not listed gets a paler colour from its name. */
export function colourOf(type: string) {
  const fromName = [...type].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  return `oklch(0.67 ${Object.hasOwn(HUES, type) ? `0.15 ${HUES[type]}` : `0.06 ${fromName}`})`;
}
