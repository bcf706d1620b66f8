// From a job's settings and the user's edits to the settings that the form shows and sends.

/** A column's use is its kind, or one of these. */
export const LEFT_OUT = "left out";
export const AUTOMATIC = "automatic"; // The last training left it out by itself, and the next one decides again.

/** The settings that name one input column. */
export const ROLES = ["group", "time", "weight", "as_of"];

// The rule is the model's own, and is changed on the result page. Training again leaves it as it is.
const TERMS = ["cutoff", "cost", "gain", "success_rate", "review_below"];

/** The settings, every column with its `use`, and the target's column, for the sheet that `preview` shows. */
export function resolve(job, preview, edits, sheetEdits) {
  const stored = preview.isOtherSheet ? withoutColumns(job.settings) : job.settings ?? {};
  const settings = { ...stored, method: stored.model ? "classic" : stored.method, ...edits, ...sheetEdits.settings };
  for (const term of TERMS) delete settings[term];
  if (settings.method !== "classic") settings.model = null;
  if (settings.method !== "deep") settings.structure = null;
  if (!preview.columns.length) return { settings, columns: [] };

  const spelled = spelling(preview.columns);
  const targetName = sheetEdits.settings.target ?? preview.target;
  const sameTarget = targetName === preview.target;
  const sameProblem = sameTarget && !preview.isOtherSheet;
  settings.target = sameTarget ? stored.target : targetName;
  // Left unsaid, the sheet is found by the target's name, which another sheet may have too.
  settings.sheet = sameProblem || preview.sheets.length < 2 ? stored.sheet : preview.sheet;
  if (settings.sheet && !preview.sheets.includes(settings.sheet)) settings.sheet = preview.sheet; // It has been renamed.
  for (const role of ROLES.filter((one) => settings[one])) {
    const name = spelled(settings[role]) ?? null;
    settings[role] = name === targetName ? null : name;
  }

  settings.audit = settings.audit.map(spelled).filter((name) => name && name !== targetName);

  const said = {
    excluded: new Set(stored.exclude.map(spelled)),
    types: new Map(Object.entries(stored.types).map(([name, kind]) => [spelled(name), kind])),
    dropped: sameProblem && settings.select_features !== false ? job.report?.excluded_columns ?? [] : [],
  };
  const columns = withUses(preview.columns, said, new Map(sheetEdits.uses));
  const inputs = columns.filter(({ name }) => name !== targetName);
  const column = columns.find(({ name }) => name === targetName);
  const before = sameTarget ? { positive: stored.positive, type: said.types.get(targetName) } : { type: null };
  const target = column && { ...column, ...before, storedType: before.type, ...new Map(sheetEdits.targets).get(targetName) };

  const typed = [...inputs, target].filter((one) => one?.type);
  settings.types = Object.fromEntries(typed.map(({ name, type }) => [name, type]));
  settings.exclude = inputs.filter(({ use }) => use === LEFT_OUT).map(({ name }) => name);
  settings.positive = target?.positive ?? null;
  return { settings, columns, target };
}

/** Another sheet has other columns, so nothing that was said about the job's own carries over. */
function withoutColumns(settings) {
  const blank = ["target", "positive", ...ROLES].filter((name) => name in settings).map((name) => [name, null]);
  return { ...settings, ...Object.fromEntries(blank), audit: [], exclude: [], types: {} };
}

/** `initial` is a column's use before any edit, and `type` the kind that the settings will give it, if any. */
function withUses(columns, { excluded, types, dropped }, edits) {
  const reasons = new Map(dropped.map(({ name, reason }) => [name, reason]));
  return columns.map((column, position) => {
    const { name, role, kind, detected } = column;
    const reason = column.reason ?? reasons.get(name);
    const stored = role === "target" ? null : types.get(name);
    const initial = excluded.has(name) ? LEFT_OUT : reason ? AUTOMATIC : stored ?? detected ?? kind ?? "";
    const use = edits.get(name) ?? initial;
    return { ...column, position, reason, initial, use, type: use === initial || use === LEFT_OUT ? stored : use };
  });
}

/** A function from a name, as a setting may spell it, to the column's own. Undefined if the table has no such column. */
function spelling(columns) {
  const loosely = (name) => name.normalize("NFKC").trim().toLowerCase().replace(/[\s_-]+/g, " ");
  const names = columns.map(({ name }) => name);
  const known = new Map([...names.map((name) => [loosely(name), name]), ...names.map((name) => [name, name])]);
  return (name) => known.get(name) ?? known.get(loosely(name));
}
