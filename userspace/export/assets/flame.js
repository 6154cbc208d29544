// The flame graph, callers on top. The canvas holds only the rows that are scrolled into view.

const ROW = 19;
/** @type {Record<string, number[]>} hue and saturation */
const KIND_COLOURS = {
  native: [34, 85],
  kernel: [6, 70],
  jit: [170, 45],
  script: [100, 50],
  label: [272, 55],
  wait: [208, 70],
  note: [0, 0],
  group: [220, 28],
};

class Flame {
  canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("flame"));
  scroller = byId("scroller");
  /** @type {Tree | null} */
  tree = null;
  /** @type {boolean[] | null} for each callee, during a search */
  matches = null;
  /** @type {{call: number, left: number, width: number}[][]} by depth, from left to right */
  rows = [];
  top = 0;
  cursor = 0;

  constructor() {
    const { canvas } = this;
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
    this.scroller.onscroll = canvas.onfocus = canvas.onblur = () => this.draw();
    canvas.onmouseleave = (event) => showTip(event);
    canvas.onmousemove = (event) =>
      showTip(
        event,
        this.describe(this.callAt(event)).map((line) => [line]),
      );
    canvas.onclick = (event) => this.zoom(this.callAt(event));
    canvas.onkeydown = (event) => this.onKey(event);
  }

  /** @param {Tree | null} tree */
  show(tree) {
    const top = tree?.find(stateList("zoom")) ?? 0;
    if (tree !== this.tree || top !== this.top) this.cursor = top;
    this.tree = tree;
    this.top = top;
    this.matches = tree && stateOf("search") ? tree.data.names.map(searchTest()) : null;
    byId("matched").textContent =
      tree && this.matches
        ? `${percent(tree.weightThrough(this.matches), tree.total[0][0])} match`
        : "";
    this.layOut();
  }

  /** @param {number | undefined} call */
  zoom(call) {
    const { tree } = this;
    if (tree && call !== undefined)
      change({
        zoom: tree
          .path(call)
          .map((at) => tree.key(at))
          .join("\n"),
      });
  }

  layOut() {
    const { tree } = this;
    const width = this.scroller.clientWidth;
    this.rows = tree?.total[0][0]
      ? [0, ...tree.path(this.top)].map((call) => [{ call, left: 0, width }])
      : [];
    for (let above = this.rows.at(-1); tree && above?.length; above = this.rows.at(-1)) {
      const row = [];
      for (let { call: caller, left } of above) {
        for (const call of tree.children[caller]) {
          const box = {
            call,
            left,
            width: (width * tree.total[0][call]) / tree.total[0][this.top],
          };
          if (box.width < 0.4) break;
          row.push(box);
          left += box.width;
        }
      }
      this.rows.push(row);
    }
    byId("depth").style.height = `${this.rows.length * ROW}px`;
    this.canvas.style.height = `${Math.min(this.scroller.clientHeight, this.rows.length * ROW)}px`;
    this.draw();
  }

  /** @param {Tree} tree @param {number} call */
  colour(tree, call) {
    const callee = tree.data.callees[call];
    const name = tree.name(call);
    const shade = (name.length * 7 + name.charCodeAt(name.length >> 1)) % 12;
    let [hue, saturation] = KIND_COLOURS[call ? tree.data.kinds[callee] : "group"];
    let strength = 8 + shade / 2;
    hue += shade - 6;
    if (tree.compares) {
      const [now, before] = tree.total.map((total) => total[call]);
      const size = tree.isNoise([now, before]) ? 0 : Math.abs(now - before) / Math.max(now, before);
      [hue, saturation, strength] = [now > before ? 4 : 212, size ? 45 + 45 * size : 5, size * 18];
    }
    if (this.matches)
      [hue, saturation, strength] = this.matches[callee]
        ? [305, 75, 14]
        : [hue, saturation / 5, -3];
    return isDark()
      ? `hsl(${hue} ${saturation * 0.7}% ${23 + strength * 0.8}%)`
      : `hsl(${hue} ${saturation}% ${87 - strength}%)`;
  }

  draw() {
    const { tree } = this;
    const context = freshContext(this.canvas);
    byId("detail").textContent = this.describe(this.cursor).join(" · ");
    if (!tree) return;
    context.font = `11px ${themeValue("mono")}`;
    const letter = context.measureText("m").width;
    const ink = themeValue("text");
    context.strokeStyle = ink;
    this.rows.forEach((row, depth) => {
      const y = depth * ROW - this.scroller.scrollTop;
      if (y < -ROW || y > this.scroller.clientHeight) return;
      for (const { call, left, width } of row) {
        context.beginPath();
        context.roundRect(left, y, width - Math.min(1, width / 4), ROW - 1, 2);
        context.fillStyle = this.colour(tree, call);
        context.fill();
        if (call === this.cursor && document.activeElement === this.canvas) context.stroke();
        const room = Math.floor((width - 7) / letter);
        if (room < 3) continue;
        const name = tree.name(call);
        context.fillStyle = ink;
        context.fillText(
          name.length > room ? `${name.slice(0, room - 1)}…` : name,
          left + 4,
          y + 13,
          width - 7,
        );
      }
    });
  }

  /** @param {MouseEvent} event */
  callAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW)];
    return row?.find((box) => offsetX >= box.left && offsetX < box.left + box.width)?.call;
  }

  /** @param {number | undefined} call */
  describe(call) {
    const { tree } = this;
    if (!tree || call === undefined) return [];
    const totals = tree.total.map((total) => total[call]);
    const callee = tree.data.callees[call];
    const self = stateOf("invert") ? "" : `, self ${tree.amountText(tree.self[0][call])}`;
    return [
      tree.name(call),
      `${tree.amountText(totals[0])} (${percent(totals[0], tree.total[0][0])})${self}`,
      tree.compares
        ? `was ${tree.amountText(totals[1])}${tree.isNoise(totals) ? ", within noise" : ""}`
        : "",
      call ? tree.data.places[callee] || tree.data.kinds[callee] : "",
    ].filter(Boolean);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { tree } = this;
    if (!tree || !this.rows.length) return;
    const depth = tree.path(this.cursor).length;
    const row = this.rows[depth] ?? [];
    const index = row.findIndex((box) => box.call === this.cursor);
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: row[index - 1]?.call,
      ArrowRight: row[index + 1]?.call,
      ArrowUp: tree.data.callers[this.cursor],
      ArrowDown: this.rows[depth + 1]?.find((box) => tree.data.callers[box.call] === this.cursor)
        ?.call,
    };
    if (event.key === "Enter") this.zoom(this.cursor);
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.cursor = moves[event.key] ?? this.cursor;
    const y = tree.path(this.cursor).length * ROW;
    const { scroller } = this;
    scroller.scrollTop = Math.min(y, Math.max(scroller.scrollTop, y + ROW - scroller.clientHeight));
    this.draw();
  }
}
