// The table that a version learned from, ready to be trained on again.

import { get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/loading.js";
import { Pending } from "../parts/basics.js";
import { Setup } from "../training/setup.js";

export function DataTab({ version }) {
  const loaded = useLoaded(async () => {
    const job = await get(["jobs", version.job]);
    return { job, preview: job.has_preview ? await get(["jobs", job.id, "preview"]) : columnsIn(version.report) };
  }, [version.job]);
  if (loaded.error?.status === 404) {
    return html`<p class="notice">
      This version's upload has been deleted. To train again, <a href="#/">bring the file back</a>.
    </p>`;
  }
  return loaded.value ? html`<${Setup} ...${loaded.value} />` : html`<${Pending} ...${loaded} />`;
}

/** A preview without rows, for a file too large to have one. */
function columnsIn(report) {
  const columns = [
    { name: report.target, kind: "category", role: "target", values: report.classes },
    ...report.columns.map((column) => ({ ...column, role: "input" })),
    ...report.excluded_columns.map((column) => ({ ...column, role: "excluded" })),
  ];
  const { target, rows, sheet } = report;
  return { target, rows, sheet, sheets: [], exact: true, columns, column_count: columns.length, first_rows: [] };
}
