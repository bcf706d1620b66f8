// One version of a model, under its tabs.

import { get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { link } from "../lib/place.js";
import { counted, methodName, moment, quoted } from "../lib/words.js";
import { ApiTab } from "../model/calling.js";
import { DataTab } from "../model/data.js";
import { HealthTab } from "../model/health.js";
import { ResultTab } from "../model/result.js";
import { filesOf, isVersionNumber, putInUse, VersionsTab } from "../model/versions.js";
import { FileTab } from "../model/whole-file.js";
import { Pending, Problem, Stalled, Title } from "../parts/basics.js";

const TABS = [
  { path: [], name: "Result", Tab: ResultTab },
  { path: ["file"], name: "Whole file", Tab: FileTab },
  { path: ["data"], name: "Retrain", Tab: DataTab },
  { path: ["versions"], name: "Versions", Tab: VersionsTab },
  { path: ["health"], name: "Health", Tab: HealthTab },
  { path: ["api"], name: "API", Tab: ApiTab },
];

async function load(name, number) {
  const model = get(["models", name]);
  number ??= (await model).current.number;
  if (!isVersionNumber(number)) {
    await model;
    throw Object.assign(new Error(`Model ${quoted(name)} has no version ${quoted(number)}.`), { status: 404 });
  }
  const [{ current, latest, deleted }, version, form] = await Promise.all([
    model,
    get(["models", name, "versions", number]),
    get(["models", name, "form"], { version: number }),
  ]);
  return { current, latest, deleted, version, form };
}

export function ModelPage({ name, tab, options }) {
  const loaded = useLoaded(() => load(name, options.version), [name, options.version]);
  if (!loaded.value) {
    const inUse = options.version == null ? null : html`<a href=${link(["models", name])}>Open the version in use</a>`;
    return html`<${Pending} ...${loaded}>${inUse}<//>`;
  }
  const { version, form } = loaded.value;
  const shown = TABS.find(({ path }) => path[0] === tab) ?? TABS[0];
  const to = (path, more) => link(["models", name, ...path], { version: options.version, ...more });
  const shared = { name, ...loaded.value, options, to, reload: loaded.reload };
  const method = methodName(version);
  return html`
    <header class="stack close">
      <div class="row">
        <${Title} text=${name} />
        <span class="badge ${version.current ? "good" : "warn"}">Version ${version.number}</span>
      </div>
      <p class="muted">
        Predicts <strong>${version.target}</strong>${version.settings.target === null ? ", the table's last column, " : " "}
        from ${counted(form.fields.length, "column")}${" "}
        (<a href=${to(["data"])}>change</a>).
        ${` Trained on ${filesOf(version)}, ${moment(version.created)}${method ? `, with ${method}` : ""}.`}
      </p>
      <nav class="tabs" aria-label="This model">
        ${TABS.map((one) => html`<a href=${to(one.path)} aria-current=${one === shown ? "page" : null}>${one.name}</a>`)}
      </nav>
    </header>
    <${Stalled} error=${loaded.error} />
    ${!version.current && shown.Tab !== VersionsTab && html`<${NotCurrent} ...${shared} />`}
    <${shown.Tab} key=${version.number} ...${shared} />
  `;
}

function NotCurrent({ name, version, current, reload }) {
  const action = useAction();
  const promote = () => action.run(() => putInUse(name, version.number).then(reload));
  return html`<div class="notice">
    <p>
      <strong>You can try this version here, but the API still answers with version ${current.number}.</strong>
      ${version.held && ` ${version.held}`}
    </p>
    <div class="row">
      <button class="small" onClick=${promote}>Use version ${version.number} from now on</button>
      <a href=${link(["models", name, "versions"], { version: version.number })}>Compare the versions</a>
    </div>
    <${Problem} error=${action.error} />
  </div>`;
}
