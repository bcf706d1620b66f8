// One control for each input column. Its value is the text of a cell, which only the server reads: the browser's
// number and date controls would drop or reorder what was typed.

import { html, useId } from "../lib/html.js";
import { asOptions, Field, Tick } from "../parts/basics.js";
import { TextBox } from "./text.js";

const MOST_CHOICES_LISTED = 60;
const MOST_TICKS = 20;
const naturally = new Intl.Collator(undefined, { numeric: true }).compare;
const isUsuallyBlank = (field) => field.filled < 0.5;
const isCode = (choice) => /^\p{L}*[- ]?\d{2,}\p{L}*$/u.test(choice);

export const typicalValue = (field) => (isUsuallyBlank(field) ? "" : field.written_typical || field.typical);

/** `prediction` is the last answer, if it was for this very value. */
export function Control({ field, value, onValue, prediction, needed }) {
  const list = useId();
  const shared = { label: field.name, value, onValue };
  const choices = field.ordered ? field.categories : field.categories.toSorted(naturally);
  if (field.kind === "text") return html`<${TextBox} needed=${needed} ...${shared} />`;
  if (field.separator && choices.length && choices.length <= MOST_TICKS) {
    return html`<${Ticks} choices=${choices} separator=${field.separator} ...${shared} />`;
  }
  // New rows bring new codes, so those can be typed.
  if (!field.separator && choices.length && choices.length <= MOST_CHOICES_LISTED && !choices.every(isCode)) {
    return html`<${Field} options=${[...asOptions(choices), ["", "(not known)"]]} ...${shared} />`;
  }
  const hint = html`${prediction && value.trim() && html`<${Reading} name=${field.name} prediction=${prediction} />`}
    ${advice(field)}`;
  return html`
    <${Field} type="text" list=${list} autocomplete="off" spellcheck=${false} hint=${hint} ...${shared} />
    <datalist id=${list}>${choices.map((choice) => html`<option value=${choice} />`)}</datalist>
  `;
}

function Ticks({ label, choices, separator, value, onValue }) {
  const ticked = choices.filter((choice) => `${separator}${value}${separator}`.includes(separator + choice + separator));
  const set = (choice, on) => choices.filter((one) => (one === choice ? on : ticked.includes(one))).join(separator);
  return html`<fieldset class="ticks">
    <legend>${label}</legend>
    ${choices.map((choice) => html`<${Tick} label=${choice} checked=${ticked.includes(choice)}
      onValue=${(on) => onValue(set(choice, on))} />`)}
  </fieldset>`;
}

function Reading({ name, prediction }) {
  const reading = Object.hasOwn(prediction.readings, name) ? prediction.readings[name] : undefined;
  const note = prediction.unusual?.find(({ column }) => column === name)?.note;
  const read = reading ? `Read as ${reading}` : reading === null && !note && "Read as blank";
  const said = note ? `${read ? `${read}, which` : "This"} ${note}` : read;
  return said && html`<span class="reading ${note ? "doubted" : ""}">${said}</span>`;
}

function advice(field) {
  if (field.separator) return `Part several with ${field.separator.trim() || ";"}`;
  if (field.categories.length) return "Type to search the choices";
  const [low, high] = field.written_usual ?? field.usual ?? [];
  return low && `Usually ${isUsuallyBlank(field) ? "blank, or " : ""}${low === high ? low : `${low} to ${high}`}`;
}
