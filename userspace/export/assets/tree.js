// A call tree as the server sends it: call 0 is the root, and a caller comes before its calls.

/**
 * @typedef {Span & {total: number, events: number, samples: number, scale: number, self: number[]}} Side
 * @typedef {object} TreeData
 * @property {string} measure
 * @property {string[]} names of each callee, as are the next two
 * @property {string[]} places
 * @property {string[]} kinds
 * @property {number[]} callers of each call, as is the next
 * @property {number[]} callees
 * @property {Side[]} sides the chosen range, and perhaps a baseline
 * @property {{name: string, numbers: number[]}[]} [markers]
 * @property {boolean} limited
 * @property {number} [stride] how many windows each one that was read stands for
 */

const NOISE_DEVIATIONS = 3;

class Tree {
  /** @param {TreeData} data */
  constructor(data) {
    this.data = data;
    this.compares = data.sides.length > 1;
    this.self = data.sides.map((side) =>
      Float64Array.from(side.self, (amount) => amount * side.scale),
    );
    this.total = this.self.map((amounts) => amounts.slice());
    /** @type {number[][]} */
    this.children = data.callers.map(() => []);
    for (let call = data.callers.length - 1; call > 0; call--) {
      for (const total of this.total) total[data.callers[call]] += total[call];
      this.children[data.callers[call]].push(call);
    }
    for (const calls of this.children) calls.sort((a, b) => this.total[0][b] - this.total[0][a]);
  }

  /** @param {number} call */
  name(call) {
    return call ? this.data.names[this.data.callees[call]] : "all";
  }

  /** @param {number} amount */
  amountText(amount) {
    return ["cpu", "wall"].includes(this.data.measure) ? duration(amount) : size(amount);
  }

  /** From below the root down to the call. @param {number} call */
  path(call) {
    const calls = [];
    for (let at = call; at; at = this.data.callers[at]) calls.push(at);
    return calls.reverse();
  }

  /** What an address calls it: a native and a kernel function may share a name. @param {number} call */
  key(call) {
    return encodeURIComponent(this.name(call)) + this.data.kinds[this.data.callees[call]][0];
  }

  /** The deepest call on a path of keys. @param {string[]} keys */
  find(keys) {
    let call = 0;
    for (const key of keys) {
      const next = this.children[call].find(
        (child) => this.key(child) === key && this.total[0][child],
      );
      if (!next) break;
      call = next;
    }
    return call;
  }

  /** Whether sampling alone explains a change, as in `cprof diff`. @param {number[]} amounts */
  isNoise(amounts) {
    let variance = 0;
    this.data.sides.forEach((side, index) => {
      const event = (side.scale * side.total) / (side.events || 1);
      variance += Math.max(amounts[index], event) * event;
    });
    return Math.abs(amounts[0] - amounts[1]) <= NOISE_DEVIATIONS * Math.sqrt(variance);
  }

  /** Each path turned round, so that it ends in its process. */
  inverted() {
    const { data } = this;
    const [callers, callees] = [[0], [0]];
    const sides = data.sides.map((side) => ({ ...side, self: [0] }));
    const known = new Map();
    data.callers.forEach((_, leaf) => {
      if (!data.sides.some((side) => side.self[leaf])) return;
      let call = 0;
      for (let at = leaf; at; at = data.callers[at]) {
        const key = call * data.names.length + data.callees[at];
        if (!known.has(key)) {
          known.set(key, callers.push(call) - 1);
          callees.push(data.callees[at]);
          for (const side of sides) side.self.push(0);
        }
        call = known.get(key);
      }
      sides.forEach((side, index) => {
        side.self[call] += data.sides[index].self[leaf];
      });
    });
    return new Tree({ ...data, callers, callees, sides });
  }

  /** The self and total weight of each function under a call, on each side. @param {number} top */
  functions(top) {
    const { callees, kinds } = this.data;
    const rows = kinds.map((_, callee) => ({ callee, depth: 0, self: [0, 0], total: [0, 0] }));
    // A negative entry leaves that call again.
    const pending = top ? [top] : [...this.children[0]];
    for (let call = pending.pop(); call; call = pending.pop()) {
      const row = rows[callees[Math.abs(call)]];
      row.depth += Math.sign(call);
      if (call < 0) continue;
      for (let side = 0; side < this.self.length; side++) {
        row.self[side] += this.self[side][call];
        row.total[side] += row.depth === 1 ? this.total[side][call] : 0;
      }
      pending.push(-call);
      for (const child of this.children[call]) pending.push(child);
    }
    return rows.filter((row) => kinds[row.callee] !== "group" && row.total.some(Boolean));
  }

  /** The weight of the stacks that pass through a marked callee. @param {boolean[]} marked */
  weightThrough(marked) {
    const { callers, callees } = this.data;
    const inside = new Uint8Array(callers.length);
    let weight = 0;
    for (let call = 1; call < callers.length; call++) {
      inside[call] = inside[callers[call]] || Number(marked[callees[call]]);
      weight += inside[call] * this.self[0][call];
    }
    return weight;
  }
}
