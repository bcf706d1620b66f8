// Taking a file, chosen or dropped anywhere on the page, and showing how its upload goes.

import { html, useLayoutEffect, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { dismissUpload, upload, useUpload } from "../lib/upload.js";
import { percent } from "../lib/words.js";
import { Problem } from "./basics.js";

const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");

function useFileDrag(handlers) {
  useLayoutEffect(() => {
    const stop = new AbortController();
    for (const [type, handle] of Object.entries(handlers)) {
      addEventListener(type, (event) => {
        if (!carriesFiles(event)) return;
        event.preventDefault(); // Or the browser would leave the app to show the file.
        handle(event);
      }, { signal: stop.signal });
    }
    return () => stop.abort();
  });
}

/** `job` says what to make of the file, as `upload` takes it. A file that comes `alone` has no related tables. */
export function Drop({ prompt, job, alone, children }) {
  const [over, setOver] = useState(false);
  const [, setShown] = useKept("drop zone");
  useLayoutEffect(() => {
    setShown(true);
    return () => setShown(false);
  }, []);
  const [several, setSeveral] = useState([]);
  const start = (files) => {
    setSeveral([]);
    upload(files, job);
  };
  const take = (files) => (files.length > 1 ? setSeveral([...files]) : files.length && start([...files]));
  useFileDrag({
    dragover: () => setOver(true),
    dragleave: () => setOver(false),
    drop: ({ dataTransfer }) => {
      setOver(false);
      take(dataTransfer.files);
    },
  });
  const chosen = ({ target }) => {
    take(target.files);
    target.value = ""; // So that the same file, once mended, can be chosen again.
  };
  return html`<label class="drop ${over ? "over" : ""}">
    ${children}
    <strong>${prompt}</strong>
    <span class="button primary">Choose a file</span>
    <span class="hint">Excel (xlsx), CSV, TSV, Parquet or SQLite.${!alone && " Bring related tables together with it."}</span>
    <input type="file" multiple=${!alone} onChange=${chosen} />
  </label>
  ${several.length > 0 && html`<div class="notice info" role="alert">
    <p>Which file has one row for each case? The others are taken as related tables, such as orders beside customers.</p>
    <div class="row">
      ${several.map((file) => html`
        <button type="button" onClick=${() => start([file, ...several.filter((other) => other !== file)])}>${file.name}</button>
      `)}
      <button type="button" class="quiet" onClick=${() => setSeveral([])}>Cancel</button>
    </div>
  </div>`}`;
}

/** Part of the frame, so that it stays in view on every page. */
export function UploadStatus() {
  const { name, share, cancel, error, destination } = useUpload();
  const [hasDropZone] = useKept("drop zone");
  const [stray, setStray] = useState(false);
  useFileDrag({ dragover: () => {}, drop: () => setStray(!hasDropZone) });
  const dismiss = () => {
    setStray(false);
    if (!cancel) dismissUpload();
  };
  const close = html`<button class="small quiet" onClick=${dismiss}>Close</button>`;
  if (!cancel && !error && !destination && !stray) return null;
  return html`<section class="uploads stack close" aria-label="Upload">
    ${cancel && html`<div class="notice info">
      <div class="row apart">
        <strong>Sending ${name}: ${percent(share)}</strong>
        <button class="small" onClick=${cancel}>Cancel the upload</button>
      </div>
      <progress value=${share} aria-label="Sent" />
    </div>`}
    ${destination && html`<div class="notice info"><div class="row apart">
      <p>${name} has been sent. <a href=${destination} onClick=${dismiss}>See how it is going</a></p>${close}
    </div></div>`}
    <${Problem} error=${error}>${!cancel && close}<//>
    ${stray && html`<div class="notice" role="alert">
      <p>
        This page takes no file. Drop it on <a href="#/" onClick=${dismiss}>New</a> to train a model, or on a model's
        Whole file tab for answers.
      </p>
      ${close}
    </div>`}
  </section>`;
}
