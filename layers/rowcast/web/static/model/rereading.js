// Reading a scored file another way, with no new upload: another sheet, or another code page.

import { post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { SETTING_LABELS, settingsToMend } from "../lib/sentences.js";
import { asOptions, Field, Problem } from "../parts/basics.js";
import { ENCODINGS } from "../training/settings.js";

export function Rereading({ job, open }) {
  const options = {
    sheet: job.sheets.length > 1 && asOptions(job.sheets),
    encoding: settingsToMend(job).some(({ setting }) => setting === "encoding") && ENCODINGS,
  };
  const [name, choices] = Object.entries(options).find(([, some]) => some) ?? [];
  const [chosen, setChosen] = useState(job.scoring[name]);
  const action = useAction();
  if (!name) return null;
  const [value] = choices.find(([one]) => one === chosen) ?? choices[0];
  const submit = (event) => {
    event.preventDefault();
    action.run(() => post(["jobs", job.id, "rescore"], { [name]: value }).then(open));
  };
  return html`<form class="stack close" onSubmit=${submit}>
    <div class="fields roomy">
      <${Field} label=${SETTING_LABELS[name]} options=${choices} value=${value} onValue=${setChosen} />
    </div>
    <div><button class="small">${name === "sheet" ? "Read that sheet" : "Read it that way"}</button></div>
    <${Problem} error=${action.error} />
  </form>`;
}
