// The one state of the settings form: what it shows is `draft.settings`, and that is also what is sent.
//
// Edits are kept apart from the job's own settings, by the sheet and the target that they are about. Looking at another
// sheet, target or method therefore only hides some of them, and going back brings them back.

import { get, nullIfMissing } from "../lib/api.js";
import { useKept } from "../lib/kept.js";
import { useLoaded } from "../lib/loading.js";
import { resolve, ROLES } from "./resolve.js";

const NO_EDITS = { settings: {}, sheets: {}, choose: null };
const NO_SHEET_EDITS = { settings: {}, uses: [], targets: [] };
const NO_TABLE = { target: null, sheet: null, sheets: [], columns: [], first_rows: [], column_count: 0 };

export function useDraft(job) {
  const [edits, setEdits] = useKept(`settings ${job.id}`, NO_EDITS);
  const service = useLoaded(() => get(["service"]), []);
  const own = usePreview(job, null, job.has_preview);
  const table = own.value ?? (job.report && !job.has_preview ? columnsIn(job.report) : NO_TABLE);
  const sheet = table.sheets.length > 1 ? edits.settings.sheet ?? table.sheet : table.sheet;
  const other = usePreview(job, sheet, sheet !== table.sheet);
  const preview = sheet === table.sheet ? table : { ...NO_TABLE, ...other.value, sheet, isOtherSheet: true };
  const sheetKey = JSON.stringify(sheet);
  const original = resolve(job, table, NO_EDITS.settings, NO_SHEET_EDITS);
  const { settings, columns, target } = resolve(job, preview, edits.settings, edits.sheets[sheetKey] ?? NO_SHEET_EDITS);
  const changed = Object.keys(settings).filter((name) => !alike(settings[name], original.settings[name]));

  const editSheet = (edit) => setEdits((last) => {
    const earlier = last.sheets[sheetKey] ?? NO_SHEET_EDITS;
    return { ...last, sheets: { ...last.sheets, [sheetKey]: { ...earlier, ...edit(earlier) } } };
  });
  return {
    settings,
    stored: job.settings,
    hasRelated: job.related?.length > 0 || (settings.related_sheets ?? job.related_sheets),
    relatedSheets: settings.related_sheets ?? job.related_sheets,
    joins: job.report?.joins ?? [],
    service: service.value ?? {},
    columns,
    target,
    sheet,
    sheets: table.sheets,
    preview,
    loading: [own, other].find(({ value }) => value === undefined),
    changed,
    edited: changed.length > 0,
    choose: edits.choose ?? job.choose ?? false,
    setChoose: (choose) => setEdits((last) => ({ ...last, choose })),
    set(name, value) {
      if (["target", "audit"].includes(name) || ROLES.includes(name)) editSheet((last) => ({ settings: { ...last.settings, [name]: value } }));
      else setEdits((last) => ({ ...last, settings: { ...last.settings, [name]: value } }));
    },
    setUse: (name, use) => editSheet(({ uses }) => ({ uses: [...new Map(uses).set(name, use)] })),
    /** `values` has the target's `positive` outcome, or its `type`. */
    setForTarget: (values) => editSheet((last) => {
      const targets = new Map(last.targets);
      return { targets: [...targets.set(target.name, { ...targets.get(target.name), ...values })] };
    }),
    discard: () => setEdits(undefined),
  };
}

function usePreview(job, sheet, wanted) {
  const load = async () => (wanted ? get(["jobs", job.id, "preview"], { sheet }).catch(nullIfMissing) : null);
  const loaded = useLoaded(load, [job.id, wanted && sheet, wanted]);
  return wanted ? loaded : { value: null };
}

/** A control gives a number as text. */
function alike(value, original) {
  if (typeof original === "number" && value !== null) return Number(value) === original;
  return JSON.stringify(value ?? null) === JSON.stringify(original ?? null);
}

/** A preview without rows, for a file too large to have one. */
function columnsIn(report) {
  const columns = [
    { name: report.target, kind: report.unit ? "number" : "category", role: "target", values: report.classes ?? [] },
    ...report.columns.map((column) => ({ ...column, role: "input" })),
    ...report.excluded_columns.map((column) => ({ ...column, role: "excluded" })),
  ];
  const { target, rows, sheet } = report;
  return { ...NO_TABLE, target, rows, sheet, exact: true, columns, column_count: columns.length };
}
