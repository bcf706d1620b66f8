// One version of a model, under its tabs.

import { get, put } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { link } from "../lib/place.js";
import { counted, moment } from "../lib/words.js";
import { ApiTab } from "../model/calling.js";
import { DataTab } from "../model/data.js";
import { ResultTab } from "../model/result.js";
import { VersionsTab } from "../model/versions.js";
import { FileTab } from "../model/whole-file.js";
import { Pending, Problem, Title } from "../parts/basics.js";

const TABS = [
  { path: [], name: "Result", Tab: ResultTab },
  { path: ["file"], name: "Whole file", Tab: FileTab },
  { path: ["data"], name: "Retrain", Tab: DataTab },
  { path: ["versions"], name: "Versions", Tab: VersionsTab },
  { path: ["api"], name: "API", Tab: ApiTab },
];

const METHODS = { classic: " with one classic model", deep: " with deep networks" };

async function load(name, number) {
  const model = get(["models", name]);
  number ??= (await model).current.number;
  const [{ current }, version, form] = await Promise.all([
    model,
    get(["models", name, "versions", number]),
    get(["models", name, "form"], { version: number }),
  ]);
  return { current, version, form };
}

export function ModelPage({ name, tab, options }) {
  const loaded = useLoaded(() => load(name, options.version), [name, options.version]);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  const { current, version, form } = loaded.value;
  const shown = TABS.find(({ path }) => path[0] === tab) ?? TABS[0];
  const to = (path, more) => link(["models", name, ...path], { version: options.version, ...more });
  const shared = { name, version, form, options, to, reload: loaded.reload };
  return html`
    <header class="stack close">
      <div class="row">
        <${Title} text=${name} />
        <span class="badge ${version.current ? "good" : "warn"}">Version ${version.number}</span>
      </div>
      <p class="muted">
        Predicts <strong>${version.target}</strong> from ${counted(form.fields.length, "column")}${" "}
        (<a href=${to(["data"])}>change</a>).
        ${` Trained on ${version.filename}${METHODS[version.method] ?? ""}, ${moment(version.created)}.`}
      </p>
      <nav class="tabs" aria-label="This model">
        ${TABS.map((one) => html`<a href=${to(one.path)} aria-current=${one === shown ? "page" : null}>${one.name}</a>`)}
      </nav>
    </header>
    ${!version.current && shown.Tab !== VersionsTab && html`<${NotCurrent} current=${current} ...${shared} />`}
    <${shown.Tab} key=${version.number} ...${shared} />
  `;
}

function NotCurrent({ name, version, current, reload }) {
  const action = useAction();
  const promote = () => action.run(() => put(["models", name, "current"], { version: version.number }).then(reload));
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
