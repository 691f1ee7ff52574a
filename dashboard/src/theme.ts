import { remembered } from "./store";

/** "light" or "dark". Null follows the system. */
export const theme = remembered("theme");
export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

theme.watch((chosen) => {
  document.documentElement.style.colorScheme = chosen ?? "";
});

export const isDark = () => (theme.value ? theme.value === "dark" : systemIsDark.matches);
export const switchTheme = () => theme.set(isDark() ? "light" : "dark");
