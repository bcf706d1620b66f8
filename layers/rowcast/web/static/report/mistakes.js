// The confusion matrix; where there are too many classes to draw one, the commonest mistakes.

import { html, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { counted, percent, quoted, whole } from "../lib/words.js";
import { Card, Scroll } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";

const CLASSES_IN_A_MATRIX = 10;
const MISTAKES_LISTED = 8;
const MOST_MISTAKES = 100;
const CHARACTER_PIXELS = 8;
const CELL_PADDING_PIXELS = 15;

export function Mistakes({ report }) {
  const { classes, confusion } = report;
  const mistakes = confusion
    .flatMap((counts, row) => counts.map((count, column) => ({ really: classes[row], said: classes[column], count })))
    .filter(({ really, said, count }) => count && really !== said)
    .sort((a, b) => b.count - a.count);
  const [worst] = mistakes;
  const about = worst
    ? `Its commonest mistake is to take ${quoted(worst.really)} for ${quoted(worst.said)}: ${counted(worst.count, "row")}.`
    : "It made no mistake on the rows that were tested.";
  const bars = mistakes.slice(0, MOST_MISTAKES).map(({ really, said, count }) => (
    { name: `${really} taken for ${said}`, share: count, figure: whole(count), tone: "wrong" }
  ));
  return html`<${Card} title="Where it goes wrong" about=${about}>
    ${classes.length <= CLASSES_IN_A_MATRIX
      ? html`<${Matrix} classes=${classes} confusion=${confusion} />`
      : html`<${Bars} bars=${bars} full=${worst?.count} most=${MISTAKES_LISTED} />`}
  <//>`;
}

/** The width of the table's parent, which is 0 until it has been drawn. */
function useRoom(table) {
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setRoom(contentRect.width));
    observer.observe(table.current.parentElement);
    return () => observer.disconnect();
  }, []);
  return room;
}

function Matrix({ classes, confusion }) {
  const table = useRef(null);
  const room = useRoom(table);
  const cells = (counts, row) => {
    const total = counts.reduce((sum, count) => sum + count) || 1;
    return counts.map((count, column) => html`<td
      class="${row === column ? "right" : "wrong"} ${count ? "" : "none"}"
      style=${{ "--share": Math.sqrt(count / total) }}
      title="${percent(count / total)} of ${quoted(classes[row])}">${whole(count)}</td>`);
  };
  // Where the names would not fit across, letters stand for them. Each row spells its own out, on a line above it.
  const digits = whole(Math.max(...confusion.flat())).length;
  const widths = classes.map((label) => CHARACTER_PIXELS * Math.max(label.length, digits) + CELL_PADDING_PIXELS);
  const lettered = room > 0 && widths.reduce((sum, width) => sum + width, Math.max(...widths)) > room;
  const letter = (position) => lettered && html`<span class="letter">${String.fromCharCode(65 + position)}</span>${" "}`;
  const heading = (label, position) => html`${letter(position)}<span class=${lettered ? "unseen" : ""}>${label}</span>`;
  return html`<${Scroll} label="Rows by their real outcome and the model's answer">
    <table ref=${table} class="matrix ${lettered ? "lettered" : ""}" style=${{ "--classes": classes.length }}>
      <thead>
        <tr><td /><th scope="colgroup" colspan=${classes.length}>The model said</th></tr>
        <tr>
          <th scope="col">Really</th>${classes.map((label, column) => html`<th scope="col">${heading(label, column)}</th>`)}
        </tr>
      </thead>
      <tbody>${confusion.map((counts, row) => html`<tr>
        <th scope="row">${letter(row)}${lettered && "Really: "}${classes[row]}</th>${cells(counts, row)}
      </tr>`)}</tbody>
    </table>
  <//>`;
}
