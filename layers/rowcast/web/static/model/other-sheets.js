// A workbook or database whose other sheets were not used: one click trains again with them as related tables.

import { get, nullIfMissing, post } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { go, link } from "../lib/place.js";
import { quoted } from "../lib/words.js";
import { Problem } from "../parts/basics.js";

const MOST_SHEETS = 21; // The service joins no more.

export function OtherSheets({ version: { job, report } }) {
  const action = useAction();
  const wanted = report.sheet && !report.joins.length;
  const { value: preview } = useLoaded(async () => (wanted ? get(["jobs", job, "preview"]).catch(nullIfMissing) : null), [job]);
  if (!(preview?.sheets.length > 1)) return null;
  const train = (sheet) => action.run(async () => {
    const afresh = sheet === report.sheet ? {} : { inherit: false }; // The settings name the other sheet's columns.
    const { id } = await post(["jobs", job, "retrain"], { sheet, related_sheets: true, ...afresh });
    go(link(["jobs", id]));
  });
  return html`<section class="notice info" aria-label="Other sheets">
    <p>Only ${quoted(report.sheet)} was used. If the file's tables belong together, as orders do with customers, choose
      the one with a row for each case, and the others are joined to it.</p>
    <div class="row">
      ${preview.sheets.slice(0, MOST_SHEETS).map((sheet) => html`
        <button class="small" aria-disabled=${action.busy} onClick=${() => train(sheet)}>${sheet}</button>
      `)}
    </div>
    <${Problem} error=${action.error} />
  </section>`;
}
