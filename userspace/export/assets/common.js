// The page's scripts are joined into one, in the order that html.c gives. Names from targets only
// ever reach it as text nodes and canvas text.

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} className @param {() => void} act @param {(Node | string)[]} children */
function button(className, act, ...children) {
  const made = element("button", className, ...children);
  made.onclick = act;
  return made;
}

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

const isDark = () => document.documentElement.classList.contains("dark");

/** @param {string} name */
const themeValue = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Clears a canvas, and makes its units CSS pixels. @param {HTMLCanvasElement} canvas */
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** @param {number} value @param {[string, number][]} units each with how many make the next */
function inUnits(value, units) {
  let left = value;
  for (const [name, size] of units) {
    if (Math.abs(left) < size) return value ? `${Number(left.toPrecision(3))} ${name}` : "0";
    left /= size;
  }
  return "";
}

/** @param {number} nanoseconds */
const duration = (nanoseconds) =>
  inUnits(nanoseconds, [
    ["ns", 1000],
    ["µs", 1000],
    ["ms", 1000],
    ["s", 60],
    ["min", 60],
    ["h", Infinity],
  ]);

/** @param {number} bytes */
const size = (bytes) =>
  inUnits(bytes, [
    ["B", 1024],
    ["KiB", 1024],
    ["MiB", 1024],
    ["GiB", Infinity],
  ]);

/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;

/** "2026-01-31T03:12:00", in the browser's zone. @param {number} time */
const localTime = (time) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60000).toISOString().slice(0, 19);

/** @param {Span} span */
function spanText({ since, until }) {
  const [first, last] = [since, until].map((time) => localTime(time).replace("T", " "));
  return `${first} to ${last.slice(first.slice(0, 10) === last.slice(0, 10) ? 11 : 0)}`;
}

/** Without rows it hides the tip. @param {MouseEvent} event @param {(Node | string)[][]} rows */
function showTip(event, rows = []) {
  const tip = byId("tip");
  tip.hidden = !rows.length;
  tip.replaceChildren(...rows.map((row) => element("div", "", ...row)));
  tip.style.left = "0";
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
}

/** @param {string} text @param {Node[]} more */
function showNotice(text, ...more) {
  byId("notice").hidden = !text;
  byId("notice").replaceChildren(text, ...more);
}
