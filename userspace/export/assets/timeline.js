// CPU over time as stacked bars, on which ranges are chosen.

/**
 * @typedef {{name: string | null, millicores: number[]}} Series a null name stands for the rest
 * @typedef {Span & {start: number, step: number, detailed: boolean, series: Series[]}} TimelineData
 */

const SERIES_COLOURS = [
  "#4f83e3",
  "#f0a03c",
  "#45b08c",
  "#e2685f",
  "#9b7be0",
  "#4fb8d6",
  "#d878b5",
  "#a5b545",
  "#b48a64",
  "#98a0b0",
];
const AXIS_HEIGHT = 20;
const TICK_SECONDS = [
  0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400,
];

class Timeline {
  canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("timeline"));
  /** @type {TimelineData | null} */
  data = null;
  /** @type {{prefix: string, from: number, to: number} | null} in pixels */
  drag = null;

  constructor() {
    const { canvas } = this;
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.drag = { prefix: event.shiftKey ? "old_" : "", from: event.offsetX, to: event.offsetX };
    };
    canvas.onpointermove = (event) => {
      showTip(event, this.drag ? [] : this.describe(event.offsetX));
      if (!this.drag) return;
      this.drag.to = Math.min(Math.max(event.offsetX, 0), canvas.clientWidth);
      this.draw();
    };
    canvas.onpointerup = () => {
      const chosen = this.drag && this.data && spanState(this.drag.prefix, this.dragged(this.data));
      this.drag = null;
      if (chosen) change({ ...chosen, follow: "", exact: "" });
    };
    canvas.onpointerleave = (event) => showTip(event);
    canvas.onkeydown = (event) => this.onKey(event);
  }

  /** @param {TimelineData | null} data */
  show(data) {
    this.data = data;
    const by = stateOf("by") || "process";
    const entries = (data?.series ?? []).map(({ name }, index) => {
      const parts = [swatch(SERIES_COLOURS[index]), name ?? "others"];
      return name && name !== "[none]"
        ? button("plain", () => toggleFilter(by, name), ...parts)
        : element("span", "", ...parts);
    });
    const isCoarse =
      data && !data.detailed && ["thread", "tag", "label", "focus", "ignore"].some(stateOf);
    byId("legend").replaceChildren(
      ...entries,
      element("span", "dim", isCoarse ? "Zoom in to apply every filter here too." : ""),
    );
    this.draw();
  }

  /** @param {Span} shown @param {number} x */
  timeAt({ since, until }, x) {
    return since + ((until - since) * x) / this.canvas.clientWidth;
  }

  /** The bars that the drag touches. @param {TimelineData} data */
  dragged(data) {
    const bars = [this.drag?.from ?? 0, this.drag?.to ?? 0].map((x) =>
      Math.floor(this.timeAt(data, x) / data.step),
    );
    return { since: Math.min(...bars) * data.step, until: (Math.max(...bars) + 1) * data.step };
  }

  /** @param {number} x */
  describe(x) {
    const { data } = this;
    if (!data) return [];
    const bar = Math.floor((this.timeAt(data, x) - data.start) / data.step);
    const rows = data.series.flatMap(({ name, millicores }, index) =>
      millicores[bar]
        ? [
            [
              swatch(SERIES_COLOURS[index]),
              `${(millicores[bar] / 1000).toFixed(2)} cores: ${name ?? "others"}`,
            ],
          ]
        : [],
    );
    return [[localTime(data.start + bar * data.step).replace("T", " ")], ...rows];
  }

  draw() {
    const context = freshContext(this.canvas);
    const { data } = this;
    if (!data) return;
    const width = this.canvas.clientWidth;
    const floor = this.canvas.clientHeight - AXIS_HEIGHT;
    const xOf = (/** @type {number} */ time) =>
      Math.round((width * (time - data.since)) / (data.until - data.since));
    const sums = (data.series[0]?.millicores ?? []).map((_, bar) =>
      data.series.reduce((sum, series) => sum + series.millicores[bar], 0),
    );
    const peak = Math.max(1, ...sums);
    sums.forEach((_, bar) => {
      const [left, right] = [bar, bar + 1].map((edge) => xOf(data.start + edge * data.step));
      let y = floor;
      data.series.forEach(({ millicores }, index) => {
        const height = ((floor - 16) * millicores[bar]) / peak;
        y -= height;
        context.fillStyle = SERIES_COLOURS[index];
        context.fillRect(left, y, right - left - Number(right - left > 7), height);
      });
    });
    context.font = "11px system-ui, sans-serif";
    this.drawRanges(context, data, xOf, floor);
    context.fillStyle = themeValue("dim");
    context.fillText(`peak ${(peak / 1000).toFixed(peak < 9950 ? 2 : 0)} cores`, 10, 11);
    this.drawAxis(context, data, xOf, floor);
  }

  /** @param {CanvasRenderingContext2D} context @param {TimelineData} data @param {(time: number) => number} xOf @param {number} floor */
  drawRanges(context, data, xOf, floor) {
    const chosen = this.drag?.prefix === "" ? this.dragged(data) : chosenSpan();
    const baseline = this.drag?.prefix === "old_" ? this.dragged(data) : stateSpan("old_");
    context.fillStyle = `color-mix(in srgb, ${themeValue("card")} 62%, transparent)`;
    context.fillRect(0, 0, Math.max(xOf(chosen.since), 0), floor);
    context.fillRect(
      xOf(chosen.until),
      0,
      Math.max(this.canvas.clientWidth - xOf(chosen.until), 0),
      floor,
    );
    for (const span of baseline ? [baseline, chosen] : [chosen]) {
      const [left, right] = [xOf(span.since), xOf(span.until)];
      context.strokeStyle = context.fillStyle = themeValue(span === chosen ? "accent" : "dim");
      context.setLineDash(span === chosen ? [] : [4, 3]);
      context.strokeRect(left + 0.5, 0.5, Math.max(right - left - 1, 1), floor);
      const label = `${span === chosen ? "" : "baseline, "}${duration((span.until - span.since) * 1e6)}`;
      const start = right - 5 - context.measureText(label).width;
      if (start > Math.max(left, 110)) context.fillText(label, start, 12);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {TimelineData} data @param {(time: number) => number} xOf @param {number} floor */
  drawAxis(context, data, xOf, floor) {
    const least = ((data.until - data.since) * 110) / this.canvas.clientWidth / 1000;
    const step =
      1000 * (TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 86400) * 86400);
    const zone = new Date(data.since).getTimezoneOffset() * 60000;
    for (
      let time = Math.ceil((data.since - zone) / step) * step + zone;
      time < data.until;
      time += step
    ) {
      const text = localTime(time);
      const fraction = step < 1000 ? ((time % 1000) / 1000).toFixed(2).slice(1) : "";
      const label =
        step >= 60000 && text.endsWith("T00:00:00")
          ? text.slice(0, 10)
          : text.slice(11, step < 60000 ? 19 : 16);
      context.fillRect(xOf(time), floor, 1, 5);
      context.fillText(label + fraction, xOf(time) + 4, floor + 14);
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { data } = this;
    const direction = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (!data || !direction) return;
    event.preventDefault();
    const { since, until } = chosenSpan();
    const step = direction * Math.max(data.step, (until - since) / 4);
    const moved = { since: since + (event.shiftKey ? 0 : step), until: until + step };
    if (moved.since < Math.min(moved.until, data.until) && moved.until > data.since)
      change({ ...spanState("", moved), follow: "", exact: "" }, { remember: false });
  }
}
