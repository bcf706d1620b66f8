// Taking a file: chosen, or dropped anywhere on the page.

import { html, useLayoutEffect, useState } from "../lib/html.js";
import { percent } from "../lib/words.js";

/** `sending` is null, or {name, share} while a file is on its way. */
export function Drop({ prompt, sending, onFile, children }) {
  const [over, setOver] = useState(false);
  useLayoutEffect(() => {
    const stop = new AbortController();
    const on = (type, handle) => addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      handle(event);
    }, { signal: stop.signal });
    on("dragover", () => setOver(true));
    on("dragleave", () => setOver(false));
    on("drop", ({ dataTransfer: { files } }) => {
      setOver(false);
      if (files.length) onFile(files[0]);
    });
    return () => stop.abort();
  });
  const chosen = ({ target }) => {
    if (target.files.length) onFile(target.files[0]);
    target.value = ""; // So that the same file, once mended, can be chosen again.
  };
  return html`<label class="drop ${over ? "over" : ""}">
    ${children}
    <strong aria-live="polite">${sending ? `Sending ${sending.name}: ${percent(sending.share)}` : prompt}</strong>
    ${sending
      ? html`<progress value=${sending.share} aria-label="Upload" />`
      : html`<span class="button primary">Choose a file</span>`}
    <span class="hint">Excel (xlsx), CSV, TSV or Parquet</span>
    <input type="file" disabled=${Boolean(sending)} onChange=${chosen} />
  </label>`;
}
