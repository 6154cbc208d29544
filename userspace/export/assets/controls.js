// Buttons, fields and keys. Each changes the state, and render() does the rest.

const VIEWER = "https://profiler.firefox.com/from-url/";

function toggleComparison() {
  if (stateSpan("old_")) return change(spanState("old_", null));
  const { since, until } = chosenSpan();
  const hasRoom = since - (until - since) / 2 >= known.history.since;
  // Against what came just before; failing that, one half against the other.
  const middle = hasRoom ? since : (since + until) / 2;
  const baseline = { since: middle - (until - middle), until: middle };
  change({ ...spanState("", { since: middle, until }), ...spanState("old_", baseline) });
}

/** @type {Record<string, {key: string, act: () => void}>} by the button's id */
const ACTIONS = {
  follow: { key: "f", act: () => toggle("follow") },
  compare: { key: "c", act: toggleComparison },
  theme: { key: "d", act: () => change({ theme: isDark() ? "light" : "dark" }) },
  invert: { key: "i", act: () => change({ invert: stateOf("invert") ? "" : "1", zoom: "" }) },
  reset: { key: "Escape", act: () => change({ zoom: "", search: "" }) },
  "zoom-in": { key: "+", act: () => change(spanState("shown_", chosenSpan())) },
  "zoom-out": { key: "-", act: () => change(spanState("shown_", null)) },
  "tab-functions": { key: "", act: () => change({ markers: "" }) },
  "tab-markers": { key: "m", act: () => toggle("markers") },
  "show-help": { key: "?", act: () => document.querySelector("dialog")?.showModal() },
};

/** @param {KeyboardEvent} event */
function onShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (
    isTyping ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    document.querySelector("dialog[open]")
  )
    return;
  if (event.key === "/") {
    event.preventDefault();
    byId("search").select();
  }
  for (const [id, { key }] of Object.entries(ACTIONS)) {
    if (key === event.key && byId(id).offsetParent) byId(id).click();
  }
}

function connectControls() {
  for (const [id, { act }] of Object.entries(ACTIONS)) byId(id).onclick = act;
  document.onkeydown = onShortcut;
  byId("help").onclick = () => document.querySelector("dialog")?.close();
  byId("search").oninput = () => change({ search: byId("search").value }, { remember: false });
  byId("filter-key").append(...FILTERS.map((key) => element("option", "", key)));
  byId("filter-value").onkeydown = (event) => {
    const value = byId("filter-value").value.trim();
    if (event.key !== "Enter" || !value) return;
    byId("filter-value").value = "";
    toggleFilter(byId("filter-key").value, value);
  };
  for (const id of ["measure", "by"])
    byId(id).onchange = () => change({ [id]: byId(id).value, zoom: "" });
  for (const id of ["since", "until"]) {
    byId(id).onchange = () => {
      const span = { ...chosenSpan(), [id]: Date.parse(byId(id).value) };
      if (span.since < span.until) change({ ...spanState("", span), follow: "", exact: "" });
    };
  }
}

function showControls() {
  const theme =
    stateOf("theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "");
  document.documentElement.classList.toggle("dark", theme === "dark");
  const chosen = chosenSpan();
  const values = {
    search: stateOf("search"),
    measure: stateOf("measure") || "cpu",
    by: stateOf("by") || "process",
    since: localTime(chosen.since),
    until: localTime(chosen.until),
  };
  for (const [id, value] of Object.entries(values)) {
    if (byId(id).type !== "datetime-local" || byId(id) !== document.activeElement)
      byId(id).value = value;
  }
  const pressed = {
    follow: stateOf("follow"),
    compare: stateSpan("old_"),
    invert: stateOf("invert"),
    "tab-functions": !stateOf("markers"),
    "tab-markers": stateOf("markers"),
  };
  for (const [id, value] of Object.entries(pressed)) byId(id).ariaPressed = String(Boolean(value));
  byId("reset").disabled = !stateOf("zoom") && !stateOf("search");
  byId("zoom-out").disabled = !stateSpan("shown_");
  byId("chips").replaceChildren(
    ...FILTERS.flatMap((key) =>
      stateList(key).map((value) =>
        button("chip", () => toggleFilter(key, value), `× ${key}: ${value}`),
      ),
    ),
  );
  const profile = `${location.origin}${location.pathname}profile.json.gz?${query([], spanState("", chosen))}`;
  byId("firefox").setAttribute("href", VIEWER + encodeURIComponent(profile));
}
