// The two things to take away from a result: the report, and the training rows with their held-out answers.

import { address, download, finished, post, save } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { counted } from "../lib/words.js";
import { Card, Problem } from "../parts/basics.js";
import { ownFormat, stem } from "./whole-file.js";

export function HandingOver({ name, version }) {
  const action = useAction();
  const [suspects, setSuspects] = useState(null);
  const outcomes = version.report.unit ? "amounts" : "labels";
  const report = () => action.run(() => (
    save(address(["models", name, "report"], { version: version.number }), `${name}-v${version.number}-report.html`)
  ));
  const heldOut = () => action.run(async () => {
    const format = ownFormat(version.filename);
    const job = await finished(await post(["jobs", version.job, "held-out"], { format }).catch(ifUploadIsGone));
    setSuspects(job.suspect_rows);
    await download(["jobs", job.id, "result"], {}, `${stem(version.filename)}-held-out.${format}`);
  });
  return html`<${Card} title="Take it with you">
    <div class="pair apart">
      <div class="stack close">
        <div><button onClick=${report}>Download the report</button></div>
        <p class="hint">One page to print or send on: ${version.report.unit ? "what to expect" : "the rule, the money"}, the caveats and the evidence. It holds no row.</p>
      </div>
      <div class="stack close">
        <div><button aria-disabled=${action.busy} onClick=${heldOut}>Find suspect ${outcomes}</button></div>
        <p class="hint" aria-live="polite">
          ${action.busy ? "Writing the file…" : suspects == null
            ? `Your table, with each row's answer from a model that had not seen it. The ${outcomes} that look wrong are marked.`
            : `${counted(suspects, "row")} marked in the column "suspect". A mark is a reason to look, and no proof.`}
        </p>
      </div>
    </div>
    <${Problem} error=${action.error} />
  <//>`;
}

function ifUploadIsGone(error) {
  throw error.status === 404 ? new Error("This version's upload has been deleted, and its held-out answers with it.") : error;
}
