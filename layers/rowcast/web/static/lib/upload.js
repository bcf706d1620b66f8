// The one upload that may be under way. It belongs to the tab, so it carries on while the user looks at other pages.

import { failure, get, nullIfMissing, post, remove } from "./api.js";
import { announce } from "./attention.js";
import { keep, kept, useKept } from "./kept.js";
import { go } from "./place.js";
import { quoted } from "./words.js";

const UNSENT = "The file could not be sent. Check your connection and that it is not a folder, then choose it again.";
const CUT_OFF = "rowcast.cut-off"; // In session storage, from one load of the page to the next.

const change = (values) => keep("upload", (last) => ({ ...last, ...values }));

/**
 * The latest file's {name}, with {share, cancel} while it is being sent. After that, an {error}, or the {destination}
 * that shows its job if the user had moved on.
 */
export const useUpload = () => useKept("upload", {})[0];
export const dismissUpload = () => keep("upload", undefined);

/**
 * Makes a job at `path` with `optionsFor(file)`, sends it the files, and goes to `destinationOf(job)`.
 * All but the first are related tables.
 */
export async function upload(files, { path, optionsFor, destinationOf }) {
  const [file] = files;
  const origin = location.hash;
  const earlier = kept("upload");
  if (earlier?.cancel) {
    const message = `${quoted(file.name)} was not taken, as ${quoted(earlier.name)} is still being sent. ` +
      "Wait for it, or cancel it.";
    return change({ error: new Error(message), refused: file.name });
  }
  const stop = new AbortController();
  keep("upload", { name: file.name, share: 0, cancel: () => stop.abort() });
  announce(`Sending ${file.name}.`);
  try {
    const destination = destinationOf(await startJob(path, optionsFor(file), files, stop.signal));
    const { refused } = kept("upload");
    const stayed = location.hash === origin;
    const error = refused && new Error(`${quoted(refused)} was not taken. You can bring it now.`);
    keep("upload", { name: file.name, error, destination: stayed ? null : destination });
    announce(`${file.name} has been sent.`);
    if (stayed) go(destination);
  } catch (error) {
    keep("upload", stop.signal.aborted ? undefined : { error });
    if (stop.signal.aborted) announce(`Sending ${file.name} was cancelled.`);
  }
}

/** Tells of an upload that the last load of the page did not live to finish. */
export function recallCutOff() {
  const job = JSON.parse(sessionStorage.getItem(CUT_OFF));
  if (!job) return;
  sessionStorage.removeItem(CUT_OFF);
  const message = `The upload of ${quoted(job.filename)} stopped when the page was reloaded or left. Choose the file again.`;
  keep("upload", { error: new Error(message) });
  abandon(job); // In case the closing page's own request was lost.
}

/** Or the job would be listed as waiting for its file for hours. */
const abandon = (job) => remove(["jobs", job.id], { unless_succeeded: true }).catch(nullIfMissing).catch(console.warn);

async function startJob(path, options, files, signal) {
  const [file, ...related] = files;
  const { file_bytes: most } = await get(["service"]);
  if (files.some(({ size }) => size > most)) throw new Error(`The file is over ${Math.round(most / 1e9)} GB. Split it, or gzip it.`);
  const job = await post(path, { filename: file.name, ...options, ...related.length && { related: related.map(({ name }) => name) } });
  const over = new AbortController();
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: over.signal }); // The browser asks first.
  addEventListener("pagehide", () => {
    sessionStorage.setItem(CUT_OFF, JSON.stringify({ id: job.id, filename: job.filename }));
    abandon(job);
  }, { signal: over.signal });
  try {
    const forms = [job.upload, ...job.related_uploads];
    for (const [i, form] of forms.entries()) await send(form, files[i], signal, (share) => (i + share) / forms.length);
    return job;
  } catch (error) {
    await abandon(job);
    throw error;
  } finally {
    over.abort();
  }
}

function send({ url, fields }, file, signal, overall) {
  signal.throwIfAborted();
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  form.append("file", file); // S3 wants it last.
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch() cannot tell how much it has sent.
    request.upload.onprogress = ({ loaded, total }) => change({ share: overall(loaded / total) });
    request.onload = () => (request.status < 300 ? resolve() : reject(failure(request.status, request.responseText)));
    request.onerror = request.onabort = () => reject(new Error(UNSENT));
    signal.onabort = () => request.abort();
    request.open("POST", url);
    request.send(form);
  });
}
