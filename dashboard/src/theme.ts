import { remembered } from "./store";

/** "light" or "dark". Null follows the system. */
export const theme = remembered("theme");
export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

theme.watch((chosen) => {
  document.documentElement.style.colorScheme = chosen ?? "";
});

export const isDark = () => (theme.value ? theme.value === "dark" : systemIsDark.matches);
export const switchTheme = () => theme.set(isDark() ? "light" : "dark");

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

/** Types are an open set, so one that is not listed gets a hue from its name. */
export function colourOf(type: string) {
  const fromName = [...type].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  return `oklch(0.67 0.15 ${Object.hasOwn(HUES, type) ? HUES[type] : fromName})`;
}
