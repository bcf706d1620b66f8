// Brings the modules into the browser's cache a few at a time, then starts the app. On AWS each file is a Lambda call,
// a new account runs ten at once, and one refused import would leave the page blank.

import { fetchPatiently } from "./lib/retry.js";

const AT_ONCE = 4;

async function fetchEach(paths) {
  while (paths.length) await (await fetchPatiently(new URL(paths.pop(), import.meta.url))).blob();
}

try {
  const config = await (await fetchPatiently("config.json")).json();
  await Promise.all(Array.from({ length: AT_ONCE }, () => fetchEach(config.modules)));
  await (await import("./main.js")).start(config);
} catch (error) {
  document.body.textContent = "Rowcast could not be loaded. Check your connection, and reload the page.";
  throw error;
}
