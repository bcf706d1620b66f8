// What is shown in place of any page while the API does not know who is asking.

import { checkToken } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { hasProvider, keepToken, signIn } from "../lib/session.js";
import { Field, Problem, Title } from "../parts/basics.js";

export function SignInPage({ error, onDone }) {
  const [token, setToken] = useState("");
  const action = useAction();
  const submit = (event) => {
    event.preventDefault();
    if (hasProvider()) return signIn();
    action.run(async () => {
      // A browser refuses to send any other character in a header.
      if (!/^[ -~]+$/.test(token.trim())) {
        throw new Error("That token is not valid. A token has only plain letters, digits, signs and spaces.");
      }
      await checkToken(token.trim());
      keepToken(token.trim());
      onDone();
    });
  };
  return html`<form class="card stack narrow" onSubmit=${submit}>
    <${Title} text="Sign in" />
    <${Problem} error=${action.busy ? null : action.error ?? error} />
    ${hasProvider()
      ? html`<p>Use the account that the person who set up Rowcast made for you.</p>`
      : html`<${Field} label="Access token" type="password" autocomplete="current-password" required
          hint="Ask the person who started this server. The token is kept until you close this tab."
          value=${token} onValue=${setToken} />`}
    <div><button class="primary">Sign in</button></div>
  </form>`;
}
