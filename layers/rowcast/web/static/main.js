// The app's frame, and which page an address shows.

import { get, whenRefused } from "./lib/api.js";
import { Announcer, useSteadyFocus } from "./lib/attention.js";
import { html, render, useErrorBoundary, useLayoutEffect, useRef, useState } from "./lib/html.js";
import { usePlace } from "./lib/place.js";
import { hasProvider, isSignedIn, resume, signOut } from "./lib/session.js";
import { recallCutOff } from "./lib/upload.js";
import { FAMILIES } from "./lib/words.js";
import { HistoryPage } from "./pages/history.js";
import { JobPage } from "./pages/job.js";
import { KeysPage } from "./pages/keys.js";
import { ModelPage } from "./pages/model.js";
import { ModelsPage } from "./pages/models.js";
import { SignInPage } from "./pages/sign-in.js";
import { StartPage } from "./pages/start.js";
import { Problem, Title } from "./parts/basics.js";
import { UploadStatus } from "./parts/drop.js";

const SECTIONS = { "": "New", models: "Models", history: "History" };
const ICON = new URL("icon.svg", import.meta.url);

export async function start(config) {
  Object.assign(FAMILIES, config.families);
  const error = await resume(config.sign_in).catch((failure) => failure);
  recallCutOff();
  render(html`<${App} firstRefusal=${hasProvider() && !isSignedIn() ? { error } : null} />`, document.body);
}

function App({ firstRefusal }) {
  const place = usePlace();
  const [refusal, setRefusal] = useState(firstRefusal);
  const main = useRef(null);
  const page = place.path.slice(0, 2).join("/");
  const shown = useRef(page);
  const sections = { ...SECTIONS, ...(isSignedIn() && { keys: "Keys" }) };
  useSteadyFocus();
  whenRefused((error) => setRefusal((last) => ({ error: error ?? last?.error })));
  // Asks for a token before a file is chosen, not after. Any other failure shows where the page itself meets it.
  useLayoutEffect(() => void (refusal || get(["service"]).catch(console.warn)), [refusal]);
  useLayoutEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  return html`
    <header class="top"><div>
      <button class="skip" onClick=${() => main.current.focus()}>Skip to the page</button>
      <a class="brand" href="#/"><img src=${ICON} alt="" width="28" height="28" />Rowcast</a>
      <nav aria-label="Main">
        ${Object.entries(sections).map(([section, name]) => html`
          <a href="#/${section}" aria-current=${section === place.path[0] ? "page" : null}>${name}</a>
        `)}
        ${isSignedIn() && html`<button onClick=${signOut}>Sign out</button>`}
      </nav>
    </div></header>
    <main class="stack" ref=${main} tabindex="-1">
      <${UploadStatus} />
      ${refusal
        ? html`<${SignInPage} error=${refusal.error} onDone=${() => setRefusal(null)} />`
        : html`<${Page} key=${page} ...${place} />`}
      <${Announcer} />
    </main>
  `;
}

function Page({ path: [section, name, tab], options }) {
  const [fault] = useErrorBoundary(console.error);
  if (fault) return html`<${Problem} error=${{ message: "This page could not be shown. Reload it to try again." }} />`;
  if (section === "") return html`<${StartPage} />`;
  if (section === "jobs" && name) return html`<${JobPage} id=${name} />`;
  if (section === "models" && name) return html`<${ModelPage} name=${name} tab=${tab} options=${options} />`;
  if (section === "models") return html`<${ModelsPage} />`;
  if (section === "history") return html`<${HistoryPage} options=${options} />`;
  if (section === "keys") return html`<${KeysPage} />`;
  return html`<div class="card stack empty">
    <${Title} text="There is no such page" />
    <p>Check that the link is whole, or <a href="#/models">see your models</a>.</p>
  </div>`;
}
