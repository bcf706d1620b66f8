// Who is asking: Cognito's hosted page (authorisation code with PKCE), or a pasted token. Tokens last as long as the tab.

const MARGIN_MS = 60_000;
const here = location.origin + location.pathname;
let provider = null;

const stored = (key) => JSON.parse(sessionStorage.getItem(`rowcast.${key}`));
const store = (key, value) => sessionStorage.setItem(`rowcast.${key}`, JSON.stringify(value));
const base64url = (bytes) => btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
const secret = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

export const hasProvider = () => provider !== null;
export const isSignedIn = () => stored("session") !== null;
export const keepToken = (access) => store("session", { access });
export const forget = () => store("session", null);

/** Finishes a sign-in if the provider has just sent the browser back, and throws if that went wrong. */
export async function resume(signIn) {
  provider = signIn;
  const reply = new URLSearchParams(location.search);
  if (!provider || !(reply.has("code") || reply.has("error"))) return;
  const attempt = stored("attempt");
  store("attempt", null);
  history.replaceState(null, "", here + (attempt?.place ?? ""));
  const asked = attempt && attempt.state === reply.get("state") && reply.has("code");
  const grant = { grant_type: "authorization_code", code: reply.get("code"), redirect_uri: here };
  if (!asked || !(await obtain({ ...grant, code_verifier: attempt.verifier }))) {
    throw new Error("The sign-in did not finish. Sign in again.");
  }
}

export async function signIn() {
  const attempt = { verifier: secret(), state: secret(), place: location.hash };
  store("attempt", attempt);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier));
  const request = new URLSearchParams({
    response_type: "code",
    client_id: provider.client_id,
    redirect_uri: here,
    scope: provider.scope,
    state: attempt.state,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: "S256",
  });
  location.assign(`${provider.domain}/oauth2/authorize?${request}`);
}

export async function signOut() {
  const refresh = stored("session")?.refresh;
  forget();
  if (!provider) return location.reload();
  if (refresh) await post("revoke", { token: refresh }).catch(console.warn);
  location.assign(`${provider.domain}/logout?${new URLSearchParams({ client_id: provider.client_id, logout_uri: here })}`);
}

/** The headers that authorise a call to the API, with a token that is about to expire renewed first. */
export async function credentials() {
  const { refresh, expires } = stored("session") ?? {};
  if (refresh && expires - MARGIN_MS < Date.now()) await obtain({ grant_type: "refresh_token", refresh_token: refresh });
  return isSignedIn() ? { Authorization: `Bearer ${stored("session").access}` } : {};
}

async function obtain(grant) {
  const response = await post("token", grant);
  if (!response.ok) return false;
  const tokens = await response.json();
  const refresh = tokens.refresh_token ?? grant.refresh_token;
  store("session", { access: tokens.access_token, refresh, expires: Date.now() + 1000 * tokens.expires_in });
  return true;
}

function post(endpoint, values) {
  const body = new URLSearchParams({ client_id: provider.client_id, ...values });
  return fetch(`${provider.domain}/oauth2/${endpoint}`, { method: "POST", body });
}
