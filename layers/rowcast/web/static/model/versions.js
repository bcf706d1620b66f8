// A model's versions: compare, roll back, download, delete.

import { download, get, put, remove } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction, useList, useLoaded } from "../lib/loading.js";
import { link, replace } from "../lib/place.js";
import { listed, moment, percent, quoted, whole } from "../lib/words.js";
import { Card, Delete, Field, Figures, More, Pending, Problem } from "../parts/basics.js";
import { scoreList } from "../report/details.js";

export function VersionsTab({ name, version, options, to, reload }) {
  const list = useList(["models", name, "versions"]);
  const action = useAction();
  if (!list.value) return html`<${Pending} ...${list} />`;
  const current = list.value.find((one) => one.current)?.number ?? 0;
  const use = (number) => action.run(async () => {
    await put(["models", name, "current"], { version: number });
    list.reload();
    reload();
  });
  const save = (number) =>
    action.run(() => download(["models", name, "download"], { version: number }, `${name}-v${number}.rowcast`));
  const erase = () => action.run(() => remove(["models", name]).then(() => replace(link(["models"]))));
  const others = list.value.map(({ number }) => number).filter((number) => number !== version.number);
  const other = options.against ?? (others.includes(current) ? current : others[0]);
  return html`
    <${Problem} error=${action.error} />
    <${Card} title="Versions" about="Each training makes a version. The API answers with the one in use.">
      <ul class="list">${list.value.map((one) => html`<li key=${one.number}>
        <div>
          <a class="name" href=${link(["models", name], { version: one.number })}>Version ${one.number}</a>${" "}
          ${one.current && html`<span class="badge good">In use</span>`}
          ${one.held && html`<span class="badge warn">Waiting for you</span>`}
          <p>${one.headline}</p>
          <p class="hint">Predicts ${quoted(one.target)}. From ${one.filename}, ${moment(one.created)}. ${one.held}</p>
        </div>
        <div class="row">
          ${!one.current && html`<button class="small" onClick=${() => use(one.number)}>
            ${one.number < current ? "Roll back to" : "Use"} version ${one.number}
          </button>`}
          <button class="small" aria-label="Download version ${one.number}" onClick=${() => save(one.number)}>
            Download
          </button>
        </div>
      </li>`)}</ul>
      <${More} list=${list} />
    <//>
    ${other && html`<${Card} title="Compare" about="What the newer version changed is in bold.">
      <div class="fields"><${Field} label="Compare version ${version.number} with" value=${other}
        options=${others.map((number) => [number, `Version ${number}`])}
        onValue=${(against) => replace(to(["versions"], { against }))} /></div>
      <${Comparison} name=${name} version=${version} against=${other} />
    <//>`}
    <div class="card row apart">
      <div><h2>Delete this model</h2><p class="muted small">${DELETED_WITH_A_MODEL}</p></div>
      <${Delete} what=${name} consequence=${DELETED_WITH_A_MODEL} onDelete=${erase} />
    </div>
  `;
}

export const DELETED_WITH_A_MODEL = "Every version goes, with its uploads, answered files and keys.";

function Comparison({ name, version, against }) {
  const loaded = useLoaded(() => get(["models", name, "versions", against]), [name, against]);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  const pair = [version, loaded.value].sort((a, b) => a.number - b.number);
  const [older, newer] = pair.map(({ report }) => [
    ["Predicts", report.target],
    ["Rows", whole(report.rows)],
    ["Columns used", whole(report.columns.length)],
    ["Method", report.method],
    ...scoreList(report),
  ]);
  const rows = older.map(([what, before], i) => {
    const after = newer[i][1];
    return [what, before, after === before ? after : html`<strong>${after}</strong>`];
  });
  return html`
    <p>${inWords(...pair)}</p>
    <${Figures} label="The two versions" headings=${["Figure", ...pair.map(({ number }) => `Version ${number}`)]}
      rows=${rows} />
  `;
}

function inWords(older, newer) {
  if (older.target !== newer.target) return "These versions predict different columns, so their scores cannot be compared.";
  const [low, high] = older.metrics.accuracy_interval;
  const { accuracy } = newer.metrics;
  const judgement = accuracy > high ? "clearly better" : accuracy < low ? "clearly worse" : "within what chance would explain";
  const [before, after] = [older, newer].map(({ report }) => report.columns.map(({ name }) => name));
  const added = after.filter((name) => !before.includes(name));
  const dropped = before.filter((name) => !after.includes(name));
  return [
    `Version ${newer.number} is right on ${percent(accuracy, 1)} of rows`,
    `and version ${older.number} on ${percent(older.metrics.accuracy, 1)}: ${judgement}.`,
    added.length ? `It adds ${listed(added)}.` : "",
    dropped.length ? `It no longer uses ${listed(dropped)}.` : "",
  ].join(" ");
}
