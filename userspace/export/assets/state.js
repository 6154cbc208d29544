// All that the user chose stands after "#" in the address. Times there are Unix seconds.

/** @typedef {{since: number, until: number}} Span in Unix milliseconds */

const FILTERS = [
  "process",
  "pid",
  "thread",
  "container",
  "pod",
  "namespace",
  "host",
  "run",
  "tag",
  "label",
  "focus",
  "ignore",
];

const readState = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
const stateOf = (key) => readState().get(key) ?? "";

/** @param {string} key */
const stateList = (key) => stateOf(key).split("\n").filter(Boolean);

/** An empty value removes its key. @param {Record<string, string>} changes */
function change(changes, { remember = true } = {}) {
  const state = readState();
  for (const [key, value] of Object.entries(changes)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  history[remember ? "pushState" : "replaceState"](null, "", `#${state}`);
  render();
}

/** @param {string} key */
const toggle = (key) => change({ [key]: stateOf(key) ? "" : "1" });

/**
 * @param {"" | "old_" | "shown_"} prefix the chosen range, the baseline, or the timeline's extent
 * @returns {Span | null}
 */
function stateSpan(prefix) {
  const [since, until] = ["since", "until"].map((end) =>
    Math.round(1000 * Number(stateOf(prefix + end))),
  );
  return since > 0 && since < until && until < 1e13 ? { since, until } : null;
}

/** @param {string} prefix @param {Span | null} span */
const spanState = (prefix, span) => ({
  [`${prefix}since`]: span ? (span.since / 1000).toFixed(3) : "",
  [`${prefix}until`]: span ? (span.until / 1000).toFixed(3) : "",
});

/** @param {string} key @param {string} value */
function toggleFilter(key, value) {
  const values = stateList(key);
  const kept = values.filter((other) => other !== value);
  change({ [key]: (kept.length < values.length ? kept : [...values, value]).join("\n"), zoom: "" });
}

/** The filters and `keys`, for the server. @param {string[]} keys @param {Record<string, string>} more */
function query(keys, more) {
  const pairs = [
    ...[...FILTERS, ...keys].map((key) => [key, stateOf(key)]),
    ...Object.entries(more),
  ];
  return String(new URLSearchParams(pairs.filter(([, value]) => value)));
}

/** As --focus does: the text itself, or as a regular expression. */
function searchTest() {
  const text = stateOf("search");
  /** @type {RegExp | null} */
  let pattern = null;
  try {
    pattern = /^\[[^\]]*\]$/.test(text) ? null : new RegExp(text, "i");
  } catch {
    // It is only text, such as "operator(".
  }
  return (/** @type {string} */ name) =>
    name.toLowerCase().includes(text.toLowerCase()) || !!pattern?.test(name);
}
