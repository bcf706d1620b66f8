// A control for each setting. To add one, give it an entry here and a label in lib/sentences.js. If it names an input
// column, also list it in resolve.js's `ROLES`.

import { html } from "../lib/html.js";
import { SETTING_LABELS, VALUE_LABELS } from "../lib/sentences.js";
import { FAMILIES } from "../lib/words.js";
import { asOptions, Field } from "../parts/basics.js";

const FOUND = ["", "Work it out"];
export const ENCODINGS = Object.entries({
  "utf-8": "Unicode (UTF-8)",
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1257": "Baltic",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1258": "Vietnamese",
  "cp874": "Thai",
  "cp932": "Japanese",
  "gb18030": "Chinese, simplified",
  "big5": "Chinese, traditional",
  "cp949": "Korean",
  "mac-roman": "Western European, old Mac",
  "cp850": "Western European, DOS",
});
const SIZES = {
  image: { label: "Height and width", placeholder: "28x28", pattern: "[1-9][0-9]*x[1-9][0-9]*" },
  sequence: { label: "Channels in the sequence", type: "number", min: 1 },
};

/** For a setting that names an input column. */
const role = (hint) => ({ columns, target }) => columns.length > 0 && {
  hint,
  options: [FOUND, ...asOptions(columns.map(({ name }) => name).filter((name) => name !== target?.name))],
};

/**
 * By setting, a function from the draft to its `Field`'s properties, or to false where the setting does not apply.
 * Unless they say otherwise, the field shows the setting, and blank stands for the default.
 */
const MAIN = {
  sheet: ({ sheets, sheet, stored, columns }) => {
    if (sheets.length > 1) return { options: asOptions(sheets), value: sheet };
    return !columns.length && stored.sheet && { options: [FOUND, ...asOptions([stored.sheet])] };
  },
  target: ({ columns, target }) => columns.length > 0 && {
    options: [...(target ? [] : [["", "Choose a column"]]), ...asOptions(columns.map(({ name }) => name))],
    value: target?.name ?? "",
    required: true,
  },
  related_sheets: ({ sheets, relatedSheets, set }) => sheets.length > 1 && {
    label: "The other sheets",
    options: [["", "Leave them out"], ["true", "Learn from them as related tables"]],
    value: relatedSheets ? "true" : "",
    hint: "Such as orders beside customers. Rowcast finds how they join.",
    onValue: (value) => set("related_sheets", Boolean(value)),
  },
  as_of: (draft) => (draft.hasRelated || draft.stored.as_of) &&
    role("When each prediction is made. Only related rows from before then count.")(draft),
  positive: ({ target, setForTarget }) => target && {
    options: [["", "None in particular"], ...asOptions([...new Set([...target.values ?? [], target.positive].filter(Boolean))])],
    disabled: !target.values?.length && !target.positive,
    hint: "Name one to rank the rows by their chance of it.",
    onValue: (label) => setForTarget({ positive: label || null }),
  },
};

const MORE = {
  method: ({ service, stored }) => ({
    options: Object.entries(VALUE_LABELS.method)
      .filter(([one]) => one !== "deep" || service.deep !== false || stored.method === one),
    hint: "The blend suits most tables. Deep networks suit images and sequences, and take longer.",
    usual: "auto",
  }),
  model: ({ settings }) => settings.method === "classic" && {
    options: [
      ["", "The most accurate of them"],
      ...Object.entries(FAMILIES).filter(([, { classic }]) => classic).map(([model, { label }]) => [model, label]),
    ],
  },
  structure: ({ settings, set }) => {
    const [shape, size = ""] = (settings.structure ?? "").split(":");
    return settings.method === "deep" && {
      options: [FOUND, ...Object.entries(VALUE_LABELS.structure)],
      value: shape,
      beside: SIZES[shape] && html`<${Field} ...${SIZES[shape]} value=${size} hint="Leave it blank to have it worked out."
        onValue=${(value) => set("structure", value ? `${shape}:${value}` : shape)} />`,
    };
  },
  select_features: ({ settings, set }) => ({
    options: [["", settings.method === "deep" ? "As usual: yes" : "Where it pays"], ["true", "Yes"], ["false", "No"]],
    value: String(settings.select_features ?? ""),
    hint: "Searches for a smaller set of columns that predicts as well. The form then asks for fewer.",
    onValue: (value) => set("select_features", value ? value === "true" : null),
  }),
  group: role("A column such as a customer number, so that no customer is both learned from and tested on."),
  independent_rows: ({ settings, set }) => ({
    options: [FOUND, ["true", "Yes"]],
    value: settings.independent_rows ? "true" : "",
    hint: "Yes tests each row on its own, however much it resembles others or its neighbours.",
    onValue: (value) => set("independent_rows", Boolean(value)),
  }),
  audit: ({ settings: { audit }, columns, target, set }) => {
    const names = columns.map(({ name }) => name).filter((name) => name !== target?.name);
    const control = (place) => ({
      options: [["", "No column"], ...asOptions(names.filter((name) => name === audit[place] || !audit.includes(name)))],
      value: audit[place] ?? "",
      onValue: (name) => set("audit", audit.toSpliced(place, 1, name).filter(Boolean)),
    });
    return names.length > 0 && {
      ...control(0),
      hint: "Compares the flags and the errors of this column's groups, even if it is left out.",
      beside: audit.map((_, place) => html`<${Field} label="Also audit by" ...${control(place + 1)} />`),
    };
  },
  weight: role("A column of counts or weights, where one row stands for several cases."),
  time: role("The column that says when. The latest rows are then tested separately."),
  join: ({ settings, joins, hasRelated, set }) => (hasRelated || settings.join.length > 0) && {
    tag: "textarea",
    rows: 3,
    value: (settings.join.length ? settings.join : joins.map(({ setting }) => setting)).join("\n"),
    usual: joins.map(({ setting }) => setting).join("\n"),
    hint: "One a line, like orders.customer=main.id@ordered: the two keys, then the column that dates the rows, or none.",
    onValue: (text) => set("join", text.split("\n")),
  },
  date_order: () => ({
    options: [FOUND, ...Object.entries(VALUE_LABELS.date_order)],
    hint: "With the day first, 01/02 is 1 February. Only needed where no date in the file shows which.",
  }),
  encoding: ({ settings: { encoding }, sheets }) => !sheets.length && {
    options: [FOUND, ...ENCODINGS, ...asOptions(encoding && !new Map(ENCODINGS).has(encoding) ? [encoding] : [])],
    hint: "For a text file whose accents or letters come out wrong.",
  },
  text_model: () => ({
    placeholder: "The usual one",
    hint: "For free text: a model's name on Hugging Face, or “none” to learn from words and letters alone.",
  }),
  budget: () => ({ type: "number", min: 0.1, max: 86400, step: "any", placeholder: "To suit the table", hint: "In seconds." }),
  seed: () => ({ type: "number", min: 0, max: 2e9, hint: "Another number shuffles the rows another way.", usual: "0" }),
};

export const MAIN_SETTINGS = Object.keys(MAIN);
export const MORE_SETTINGS = Object.keys(MORE);

function describe(name, draft) {
  const own = (name in draft.settings || name === "related_sheets") && (MAIN[name] ?? MORE[name])?.(draft);
  const onValue = (value) => draft.set(name, value || null);
  return own && { label: SETTING_LABELS[name], value: draft.settings[name] ?? "", onValue, ...own };
}

export const hasControl = (name, draft) => Boolean(describe(name, draft));

export function Controls({ names, draft, children }) {
  const fields = names.filter((name) => hasControl(name, draft)).map((name) => {
    const { beside, usual, ...field } = describe(name, draft);
    return html`<${Field} key=${name} ...${field} />${beside}`;
  });
  return (fields.length > 0 || children) && html`<div class="fields roomy">${fields}${children}</div>`;
}

/** Those of the settings that are not at their default, in words, so that none takes effect unseen. */
export function unusual(names, draft) {
  return names.map((name) => describe(name, draft)).filter((field) => field && !["", field.usual].includes(String(field.value)))
    .map(({ label, options, value }) => `${label}: ${options?.find(([one]) => one === value)?.[1] ?? value}`);
}
