// The two trade-offs that a user can move: where to flag a row, and where to trust an answer unchecked.

import { html, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction } from "../lib/loading.js";
import { finePercent, percent, quoted } from "../lib/words.js";
import { Card, Field, Problem } from "../parts/basics.js";
import { Gains, Split, Tiles } from "../parts/charts.js";

const FIRST_CONFIDENCE = 0.8;

/** The position of the point whose `key` is nearest to a value. */
function nearest(points, key, value) {
  const distances = points.map((point) => Math.abs(point[key] - value));
  return distances.indexOf(Math.min(...distances));
}

/** Moving the slider changes nothing until `save(cutoff)` is asked for, as other programs may rely on the flag. */
export function Cutoff({ version: { job, cutoff, report: { ranking } }, save }) {
  const { curve, positive } = ranking;
  const inUse = nearest(curve, "cutoff", cutoff ?? ranking.chosen.cutoff);
  const [position, setPosition] = useKept(`cut-off ${job}`, inUse);
  const action = useAction();
  const point = curve[position];
  const [flagged, found] = [finePercent(point.flagged), percent(point.recall)];
  const about = `Rows are ranked by their chance of ${quoted(positive)}. ` +
    "Flag more of them, and you find more cases but raise more false alarms.";
  return html`<${Card} title="Which rows to flag" about=${about}>
    <div class="pair">
      <div class="stack">
        <${Field} type="range" min="0" max=${curve.length - 1} value=${position}
          label="Cut-off: flag from a chance of ${finePercent(point.cutoff, 1)}"
          aria-valuetext="Flags ${flagged} of rows and finds ${found} of the cases"
          hint="Move right to flag more rows."
          onValue=${(value) => setPosition(Number(value))} />
        <${Tiles} tiles=${[
          [flagged, "of rows are flagged"],
          [found, `of all ${quoted(positive)} are found`],
          [finePercent(point.precision), `of flags are right (${finePercent(ranking.rate)} at random)`],
        ]} />
        <div class="row">
          <button aria-disabled=${position === inUse}
            onClick=${() => position === inUse || action.run(() => save(point.cutoff))}>
            Use this cut-off
          </button>
          <span class="hint" aria-live="polite">
            ${position === inUse ? "In use by the form, whole files and the API." : "Not in use yet."}
          </span>
        </div>
        <${Problem} error=${action.error} />
      </div>
      <${Gains} points=${curve.map((one) => [one.flagged, one.recall])} marked=${[point.flagged, point.recall]}
        across="Rows flagged, the likeliest first" up="Cases found"
        description="Flagging the likeliest ${flagged} of rows finds ${found} of the cases." />
    </div>
  <//>`;
}

export function Automation({ points }) {
  const [position, setPosition] = useState(nearest(points, "confidence", FIRST_CONFIDENCE));
  const { confidence, share, accuracy } = points[position];
  const parts = [
    ["right", share * accuracy, "right"],
    ["wrong", share * (1 - accuracy), "wrong"],
    ["rest", 1 - share, "left to a person"],
  ].map(([tone, size, words]) => ({ tone, size, label: `${percent(size)} ${words}` }));
  return html`<${Card} title="How much it could decide alone"
    about="Accept the confident answers, and pass the rest to a person.">
    <${Field} type="range" min="0" max=${points.length - 1} value=${position}
      label=${confidence ? `Accept answers that are at least ${finePercent(confidence)} sure` : "Accept every answer"}
      aria-valuetext="${percent(share)} of rows decided, ${percent(accuracy)} of them rightly"
      onValue=${(value) => setPosition(Number(value))} />
    <${Tiles} tiles=${[[percent(share), "of rows are decided automatically"], [percent(accuracy), "of those are right"]]} />
    <${Split} parts=${parts} />
  <//>`;
}
