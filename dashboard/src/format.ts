const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "narrow" });
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function ago(instant: string) {
  const seconds = (Date.parse(instant) - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : "just now";
}

// Making a format takes far longer than using it.
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const moment = (instant: string) => moments.format(new Date(instant));

/** The server's days are UTC's. */
export const day = (instant: string) => days.format(new Date(instant));

export const count = (number: number, one: string, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const words = (name: string) => name.replaceAll("_", " ");

/** A list that was shown in a field and left alone stays as it was, though an item holds a comma. */
export function commaSeparated(text: string, shown?: string[]) {
  if (text === shown?.join(", ")) return shown;
  return text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);
