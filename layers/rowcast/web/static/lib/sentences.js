// The API's sentences name settings as data. On the page they are named as their controls are.

import { familyName, KINDS, listed, quoted } from "./words.js";

/** By setting: the label of its control. */
export const SETTING_LABELS = {
  sheet: "Sheet",
  target: "Column to predict",
  positive: "Outcome that matters most",
  audit: "Audit by",
  cutoff: "Own cut-off",
  cost: "Cost of acting",
  gain: "Gain from a true case",
  success_rate: "Success rate",
  exclude: "Left out",
  method: "Method",
  model: "Classic model",
  structure: "Each row holds",
  select_features: "Keep only the columns that help",
  group: "Rows that belong together",
  independent_rows: "Each row is a case of its own",
  weight: "How many cases a row stands for",
  time: "Time order",
  as_of: "As-of time",
  join: "Joins",
  related: "Related files",
  date_order: "Date order",
  text_model: "Sentence encoder",
  encoding: "Text encoding",
  budget: "Time budget",
  seed: "Random seed",
};

/** By setting, where its values are not the user's own words: their labels. */
export const VALUE_LABELS = {
  method: { auto: "Automatic blend", classic: "One classic model", deep: "Deep networks" },
  structure: { columns: "Ordinary columns", image: "The pixels of an image", sequence: "A sequence of readings" },
  date_order: { dmy: "Day first", mdy: "Month first", ymd: "Year first" },
};

/** A setting that was named just before, as in "... or ...", is not named again. */
function named({ setting, value }, repeated) {
  const label = `“${SETTING_LABELS[setting] ?? setting.replaceAll("_", " ")}”`;
  if (setting === "inherit") return "the button below";
  if (value == null) return setting === "types" ? "the column's own list" : label;
  if (setting === "exclude") return `${listed([value].flat())} set to ${label}`;
  if (setting === "types") {
    return Object.entries(value).map(([column, kind]) => `${quoted(column)} set to “${KINDS[kind] ?? kind}”`).join(" and ");
  }
  if (typeof value === "boolean") return `${label} set to ${value ? "Yes" : "No"}`;
  const known = setting === "model" ? familyName(value) : VALUE_LABELS[setting]?.[value];
  return `${repeated ? "" : `${label} set to `}${known ?? quoted(value)}`;
}

export function sentence(parts) {
  return parts.map((part, i) => (part.setting ? named(part, parts[i - 2]?.setting === part.setting) : part)).join("");
}

/** An answer of the API, in which each sentence that its `sentences` gives in parts is in the page's own words. */
export function parseAnswer(text) {
  const answer = JSON.parse(text);
  const sentences = [answer, ...answer.jobs ?? []].flatMap((one) => one.sentences ?? []);
  const reworded = new Map(sentences.map(({ message, parts }) => [message, sentence(parts)]));
  return reworded.size ? JSON.parse(text, (_, value) => reworded.get(value) ?? value) : answer;
}

/** The settings that a job's error names, each as {setting, value}. */
export function settingsToMend(job) {
  return job.sentences?.find(({ message }) => message === job.error)?.parts.filter((part) => part.setting) ?? [];
}
