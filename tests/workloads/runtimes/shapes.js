// usage: shapes.js split|churn SECONDS. A line that a test looks for ends in a word of its own.
let sink = 0;

function leaf(rounds) {
  for (let i = 0; i < rounds; i++) sink = (sink * 31 + i) % 1021; // hot
}

class Größe {
  three_parts() {
    leaf(3000); // call
  }
}

const one_part = () => {
  leaf(1000);
};

function split() {
  [new Größe()].forEach((shape) => shape.three_parts());
  one_part();
}

// The function is soon collected, and the next one gets its addresses.
let made = 0;
function define(name) {
  const body = `let s = ${made++}; for (let i = 0; i < 99999; i++) s = (s * 31 + i) % 1021; return s`;
  sink = new Function(`return function made_${name}() { ${body} }`)()();
  if (made % 31 === 0) globalThis.gc();
}

function for_a() {
  define("a");
}

function for_b() {
  define("b");
}

function keep(...steps) {
  while (process.cpuUsage().user < process.argv[3] * 1e6) {
    for (let i = 0; i < 20; i++) for (const step of steps) step();
  }
}

keep(...(process.argv[2] === "churn" ? [for_a, for_b] : [split]));
