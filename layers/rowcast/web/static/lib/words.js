// Figures and names, as a person would write them.

export const KINDS = {
  number: "Number",
  category: "Category",
  date: "Date",
  text: "Text",
  choices: "Ticked choices",
  tuple: "Several numbers",
};

/** By method and by model family: {label, description, classic}. The server's own families are added at the start. */
export const FAMILIES = {
  auto: { label: "Automatic blend", description: "Trains several models and combines the best." },
  classic: { label: "The best classic model", description: "Tries each of them, and keeps the most accurate." },
  deep: { label: "Deep networks", description: "Several networks together, for images and sequences." },
};

export const familyName = (family) => FAMILIES[family]?.label ?? family.replaceAll("_", " ");

/** What a version is made of, to follow "with". Null for the automatic blend. */
export function methodName({ method, classic_model: family }) {
  if (method === "classic") return family ? `one classic model: ${familyName(family)}` : "one classic model";
  return method === "deep" ? "deep networks" : null;
}

export const quoted = (text) => `"${text}"`;
export const whole = (number) => Math.round(number).toLocaleString("en");
export const plural = (number, noun) => (number === 1 ? noun : `${noun}s`);
export const counted = (number, noun) => `${whole(number)} ${plural(number, noun)}`;
export const moment = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const monthName = (month, form = "long") =>
  new Date(`${month}-15`).toLocaleDateString("en", { month: form, year: "numeric", timeZone: "UTC" });

/** Rounded as in a report's headline: a half to the even number, and never up to a perfect 100. */
export function in100(share) {
  const rounded = Number((100 * share).toLocaleString("en", { maximumFractionDigits: 0, roundingMode: "halfEven" }));
  return Math.min(rounded, share === 1 ? 100 : 99);
}

/** Near either end it keeps a decimal, so that "nearly always" does not read as "always". */
export function percent(share, decimals = 0) {
  if (share === 0 || share === 1) return `${100 * share}%`;
  if (share < 0.0005) return "<0.1%";
  if (share >= 0.9995) return ">99.9%";
  return `${(100 * share).toFixed(share < 0.01 || share > 0.99 ? 1 : decimals)}%`;
}

/** For shares that may all be tiny, and must still be told apart: near either end, to two figures. */
export function finePercent(share, decimals = 0) {
  const margin = Math.min(share, 1 - share);
  if (margin <= 0 || margin >= 0.1) return percent(share, decimals);
  const places = Math.min(12, 1 - Math.floor(Math.log10(100 * margin)));
  return `${(100 * share).toLocaleString("en", { maximumFractionDigits: places })}%`;
}

const MOST_ZEROS = 14;

/** As the training table wrote its amounts, to the second digit of `error`. The report's own sentences round alike. */
export function inUnit({ before, after, decimal, thousands, factor }, amount, error = amount) {
  const size = Math.abs(factor * (error || amount));
  let decimals = size ? 1 - Math.floor(Math.log10(size)) : 0;
  if (decimals === 1 && /\p{Sc}/u.test(before + after)) decimals = 2;
  const rounded = Math.round(factor * amount * 10 ** decimals) / 10 ** decimals;
  const places = Math.max(0, decimals);
  const digits = Math.abs(decimals) > MOST_ZEROS ? Number(Math.abs(rounded).toPrecision(6)).toExponential()
    : Math.abs(rounded).toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places });
  return `${rounded < 0 ? "-" : ""}${before}${digits.replace(/[,.]/g, (mark) => (mark === "," ? thousands : decimal))}${after}`;
}

export function duration(seconds, about = "") {
  if (seconds < 0.95) return "under 1 s";
  if (seconds < 90) return `${about}${Math.round(seconds)} s`;
  return about + (seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`);
}

export function listed(names, most = 12) {
  const shown = names.slice(0, most).map(quoted);
  if (names.length > most) shown.push(`${whole(names.length - most)} more`);
  return new Intl.ListFormat("en-GB").format(shown);
}
