// Asks for what the state needs, and shows it.

const POLL_MILLISECONDS = 1500;
const LONGEST_FOLLOWED = 5 * 60000;

const embedded = document.getElementById("data")?.textContent;
const flame = new Flame();
const timeline = new Timeline();
const known = {
  /** @type {Span & {latest: Span}} */
  history: { since: 0, until: 0, latest: { since: 0, until: 0 } },
  /** @type {Tree | null} */
  tree: embedded ? new Tree(JSON.parse(embedded)) : null,
  /** @type {Tree | null} */
  inverted: null,
  error: "",
};

/** @returns {Span} */
function chosenSpan() {
  const { latest, until } = known.history;
  const stated = stateSpan("");
  if (stateOf("follow")) {
    const length = stated ? stated.until - stated.since : LONGEST_FOLLOWED;
    return { since: Math.max(until - length, stated ? 0 : latest.since), until };
  }
  if (stated || !["since", "until", "run"].some(stateOf)) return stated ?? latest;
  return {
    since: 1000 * Number(stateOf("since")) || known.history.since,
    until: 1000 * Number(stateOf("until")) || until,
  };
}

/** @param {string} url */
async function ask(url) {
  try {
    return await (await fetch(url)).json();
  } catch {
    return { error: "cprof view does not answer; start it again, and open its new address" };
  }
}

/**
 * Keeps one question under way at a time, and shows only the answer to the last.
 * @template T
 * @param {(answer: T & {error?: string}) => void} show @param {string} id of what is busy meanwhile
 */
function asker(show, id) {
  let wanted = "";
  let isBusy = false;
  return async (/** @type {string} */ url) => {
    const isNew = url !== wanted;
    wanted = url;
    if (!isNew || isBusy) return;
    isBusy = true;
    byId(id).ariaBusy = "true";
    let answer;
    for (let asked = ""; asked !== wanted; answer = await ask(asked)) asked = wanted;
    isBusy = false;
    byId(id).ariaBusy = "false";
    show(answer);
  };
}

const askTimeline = asker(
  (/** @type {TimelineData & {error?: string}} */ answer) =>
    timeline.show(answer.error ? null : answer),
  "history",
);

const askTree = asker((/** @type {TreeData & {error?: string}} */ answer) => {
  known.error = answer.error ?? "";
  known.tree = answer.error ? null : new Tree(answer);
  known.inverted = null;
  showTree();
}, "main");

/** @param {Tree} tree */
function summarize(tree) {
  const { measure, sides, stride = 1 } = tree.data;
  const noun = { cpu: "of CPU", wall: "of thread time", alloc: "allocated" }[measure] ?? "live";
  const [now, before] = tree.total.map((total) => total[0]);
  const parts = [`${stride > 1 ? "About " : ""}${tree.amountText(now)} ${noun}`];
  if (tree.compares && before)
    parts.push(
      `${now > before ? "+" : ""}${percent(now - before, before)} against the baseline${tree.isNoise([now, before]) ? ", within noise" : ""}`,
    );
  else if (measure === "cpu" && stride === 1)
    parts.push(`${sides[0].samples.toLocaleString("en")} samples`);
  if (embedded) parts.push(spanText(sides[0]));
  return parts.join(" · ");
}

function showCaveats() {
  const { data, total } = known.tree ?? {};
  if (!data) showNotice(known.error);
  else if (!total?.[0][0]) showNotice("Nothing of this measure was recorded here.");
  else if ((data.stride ?? 1) > 1)
    showNotice(
      `Estimated from ${percent(1, data.stride ?? 1)} of this range's windows.`,
      button("", () => toggle("exact"), "Read them all"),
    );
  else
    showNotice(
      data.limited
        ? "The lightest paths are shortened to [brief calls]. Self times are exact; a narrower choice shows all."
        : "",
    );
}

function showTree() {
  const { tree } = known;
  const isInverted = Boolean(stateOf("invert"));
  if (tree && isInverted) known.inverted ??= tree.inverted();
  byId("summary").textContent = tree ? summarize(tree) : "";
  showCaveats();
  flame.show(isInverted ? known.inverted : tree);
  if (stateOf("markers")) showMarkers(tree);
  else if (tree) showFunctions(tree, isInverted ? 0 : flame.top);
  else fillTable("functions", [], []);
}

function render() {
  showControls();
  showTree();
  if (!known.history.until) return;
  timeline.draw();
  const shown = stateSpan("shown_") ?? known.history;
  const until = stateOf("follow") ? known.history.until : shown.until;
  askTimeline(`timeline?${query(["by"], spanState("", { since: shown.since, until }))}`);
  askTree(
    `tree?${query(["by", "measure", "exact"], { ...spanState("", chosenSpan()), ...spanState("old_", stateSpan("old_")) })}`,
  );
}

async function keepUp() {
  if (!known.history.until || stateOf("follow")) {
    const answer = await ask("history");
    if (answer.error) showNotice(answer.error);
    else if (answer.until !== known.history.until) {
      known.history = answer;
      render();
    }
  }
  setTimeout(keepUp, POLL_MILLISECONDS);
}

for (const part of document.querySelectorAll(".served"))
  part.toggleAttribute("hidden", Boolean(embedded));
connectControls();
addEventListener("popstate", render);
matchMedia("(prefers-color-scheme: dark)").onchange = render;
render();
if (!embedded) keepUp();
