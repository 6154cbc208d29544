// The tables of functions and markers.

const MOST_ROWS = 200;

/** @param {string} kind @param {(Node | string)[]} titles @param {HTMLElement[]} rows */
function fillTable(kind, titles, rows) {
  const head = element("tr", "", ...titles.map((title) => element("th", "", title)));
  const none = element("caption", "dim", `No ${kind} here.`);
  byId("table").className = kind;
  byId("table").replaceChildren(
    ...(rows.length ? [element("thead", "", head), element("tbody", "", ...rows)] : [none]),
  );
}

/** @param {Tree} tree @param {number[]} amounts */
function changeCell(tree, amounts) {
  const growth = amounts[0] - amounts[1];
  const isNoise = tree.isNoise(amounts);
  const text = `${isNoise ? "≈" : ""}${growth > 0 ? "+" : ""}${tree.amountText(growth)}`;
  const cell = element("td", isNoise ? "dim" : growth > 0 ? "worse" : "better", text);
  cell.title = `from ${tree.amountText(amounts[1])} to ${tree.amountText(amounts[0])}${isNoise ? ", within noise" : ""}`;
  return cell;
}

/** @param {Tree} tree the right way up @param {number} top */
function showFunctions(tree, top) {
  const { names, places } = tree.data;
  const sort = stateOf("sort") === "total" ? "total" : "self";
  const whole = tree.total[0][0];
  const isFound = searchTest();
  const isNoise = (/** @type {number[]} */ amounts) =>
    Number(tree.compares && tree.isNoise(amounts));
  const functions = tree.functions(top).filter((row) => isFound(names[row.callee]));
  functions.sort(
    ({ [sort]: a }, { [sort]: b }) => isNoise(a) - isNoise(b) || b[0] - b[1] - (a[0] - a[1]),
  );
  const rows = functions.slice(0, MOST_ROWS).map((row) => {
    const name = names[row.callee];
    const exactly = `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
    const find = button(
      "plain",
      () => change({ search: stateOf("search") === exactly ? "" : exactly }),
      name,
    );
    find.title = `${name}\n${places[row.callee]}`;
    const cells = [row.self, row.total].map((amounts) => {
      if (tree.compares) return changeCell(tree, amounts);
      return Object.assign(element("td", "", percent(amounts[0], whole)), {
        title: tree.amountText(amounts[0]),
      });
    });
    const line = element("tr", "", element("td", "", find), ...cells);
    line.style.setProperty("--share", percent(row[sort][0], tree.total[0][top]));
    return line;
  });
  const titles = ["self", "total"].map((key) =>
    button("plain", () => change({ sort: key }), `${key}${key === sort ? " ▾" : ""}`),
  );
  fillTable("functions", [top ? `in ${tree.name(top)}` : "function", ...titles], rows);
}

/** @param {Tree | null} tree */
function showMarkers(tree) {
  const isFound = searchTest();
  const markers = (tree?.data.markers ?? []).filter(({ name }) => isFound(name));
  const rows = markers
    .slice(0, MOST_ROWS)
    .map(({ name, numbers: [count, total, p50, p90, p99, max] }) => {
      const estimate = Math.round(count * (tree?.data.sides[0].scale ?? 1));
      const texts = [
        name,
        estimate.toLocaleString("en"),
        ...[p50, p90, p99, max].map((time) => (total ? duration(time) : "–")),
      ];
      return Object.assign(element("tr", "", ...texts.map((text) => element("td", "", text))), {
        title: name,
      });
    });
  fillTable("markers", ["marker", "count", "p50", "p90", "p99", "max"], rows);
}
