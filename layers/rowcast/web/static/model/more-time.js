// Training again for a minute on the same rows, with the gain to expect.

import { html } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { percent } from "../lib/words.js";
import { Problem } from "../parts/basics.js";
import { retrain } from "./alternatives.js";

const MINUTE = 60;
const NOTICEABLE = 0.01;

export function MoreTime({ version }) {
  const action = useAction();
  const { expected_gain: gain, better_than_guessing: useful } = version.report;
  if (gain == null || !useful) return null;
  const worthIt = gain >= NOTICEABLE;
  const said = worthIt
    ? `Training for a minute usually lowers the error on such tables by about ${percent(gain)}.`
    : "Training for longer is unlikely to give a better model.";
  return html`<section class="notice info" aria-label="More time">
    <p>${said}${worthIt && " The new version takes this one's place unless it does worse."}</p>
    <button class="small ${worthIt ? "" : "quiet"}" aria-disabled=${action.busy}
      onClick=${() => action.run(() => retrain(version, { budget: MINUTE }))}>
      ${worthIt ? "Train for a minute" : "Train for a minute anyway"}
    </button>
    <${Problem} error=${action.error} />
  </section>`;
}
