// Calls to the HTTP API. A path is a list of its parts; every failure is an Error whose message says what to do.

import { query } from "./place.js";
import { BUSY, fetchPatiently, poll } from "./retry.js";
import { parseAnswer, sentence } from "./sentences.js";
import { credentials, forget, isSignedIn } from "./session.js";

const ENDED = ["succeeded", "failed", "cancelled"];
const UNREACHABLE = "Rowcast did not answer. Check your connection and that the server is running, then try again.";
let refused = () => {};

/** `listener(error)` is called when the user must sign in. The error is null unless a token was turned down. */
export const whenRefused = (listener) => (refused = listener);

export const address = (path, options = {}) =>
  new URL(`v1/${path.map(encodeURIComponent).join("/")}${query(options)}`, location).href;
export const get = (path, options) => request("GET", address(path, options)).then(read);
export const post = (path, body) => request("POST", address(path), body).then(read);
export const put = (path, body) => request("PUT", address(path), body).then(read);
export const remove = (path, options) => request("DELETE", address(path, options));
export const hasEnded = (job) => ENDED.includes(job.status);

/** The job once it has written its file. */
export async function finished({ id }) {
  const job = await poll(() => get(["jobs", id]), { isDone: hasEnded });
  if (job.status !== "succeeded") throw new Error(job.error ?? "Writing the file was cancelled. Ask for it again.");
  return job;
}

/** For `catch`: null for what does not exist. */
export function nullIfMissing(error) {
  if (error.status === 404) return null;
  throw error;
}

/** Throws unless the API takes this token for more than classifying. */
export async function checkToken(token) {
  const response = await reach(() => fetchPatiently(address(["service"]), { headers: { Authorization: `Bearer ${token}` } }));
  if (response.status === 401) throw new Error("That token is not valid. Check it, and sign in again.");
  if (response.status === 403) {
    throw new Error("That key can only ask one model for answers. Sign in with the server's access token.");
  }
  if (!response.ok) throw failure(response.status, await response.text());
}

async function request(method, url, body) {
  let authorisation;
  const response = await reach(async () => {
    authorisation = await credentials();
    const headers = { ...authorisation, ...(body && { "Content-Type": "application/json" }) };
    const keepalive = method === "DELETE"; // It may be the last thing that a closing page does.
    return (method === "GET" ? fetchPatiently : fetch)(url, { method, headers, keepalive, body: JSON.stringify(body) });
  });
  if (response.ok) return response;
  const error = failure(response.status, await response.text());
  // API Gateway answers a bare "Forbidden" when its authoriser turns a token down.
  if (response.status === 401 || (response.status === 403 && error.message === "Forbidden")) {
    forget();
    refused(authorisation.Authorization ? new Error("That sign-in is not valid, or has run out. Sign in again.") : null);
  }
  throw error;
}

const read = async (response) => parseAnswer(await reach(() => response.text()));

const reach = (send) => send().catch((cause) => {
  throw Object.assign(new Error(UNREACHABLE, { cause }), { transient: true });
});

/** The error for a refusal. It is `transient` if the same request may succeed later. */
export function failure(status, text) {
  let message = `The request failed (status ${status}). Wait a moment, and try again.`;
  try {
    const said = status < 500 || status === 507 ? JSON.parse(text) : {};
    message = said.parts ? sentence(said.parts) : said.message ?? message;
  } catch {
    // S3 and proxies do not answer in JSON.
  }
  return Object.assign(new Error(message), { status, transient: BUSY.includes(status) });
}

/** Saves what a download route gives. */
export async function download(path, options, filename) {
  const { url } = await get(path, { ...options, link: true });
  return url ? follow(url, filename) : save(address(path, options), filename);
}

/** Saves one of the API's own addresses. A link cannot carry a token, so with one the file passes through the page. */
export async function save(url, filename) {
  if (!isSignedIn()) return follow(url, filename);
  const copy = URL.createObjectURL(await (await request("GET", url)).blob());
  setTimeout(() => URL.revokeObjectURL(copy), 60_000);
  follow(copy, filename);
}

const follow = (href, filename) => Object.assign(document.createElement("a"), { href, download: filename }).click();
