/** Ranges, ticks, number formatting and memoization. */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(length: number) => number[]} */
export const createRange = (length) => Array.from({ length }, (_, index) => index);

/** Format a number with `digits` significant digits and a typographic minus sign. */
export function formatNumber(/** @type {number} */ value, digits = 3) {
  const size = Math.abs(value);
  let text = size.toPrecision(digits).replace("e+", "e");
  if (size === Infinity) text = "∞";
  else if (size === 0) text = "0";
  else if (size >= 10 ** digits && size < 1e7) text = Math.round(size).toLocaleString("en");
  else if (size < 1e-4) text = size.toExponential(digits - 1);
  return `${value < 0 ? "-" : ""}${text}`.replaceAll("-", "−");
}

/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(fraction: number) => string} */
export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

/**
 * Return about `count` round numbers from `low` to `high`.
 * @type {(low: number, high: number, count: number, minStep?: number) => number[]}
 */
export function computeTicks(low, high, count, minStep = 0) {
  const approximateStep = Math.max((high - low) / count, minStep);
  const power = 10 ** Math.floor(Math.log10(approximateStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 1.3 >= approximateStep) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return length > 0 && length < 100 ? createRange(length).map((i) => (first + i) * step) : [];
}

/**
 * Format tick labels. A common offset or power of ten is returned in `note`.
 * @param {number[]} values
 */
export function formatTicks(values) {
  const step = values.length > 1 ? values[1] - values[0] : Math.abs(values[0]) || 1;
  const offset = Math.abs(values[0]) > 1e4 * step ? values[0] : 0;
  const magnitude = Math.floor(Math.log10(step) + 0.01);
  const exponent = Math.abs(magnitude) > 3 ? magnitude : 0;
  const decimals = Math.max(0, exponent - magnitude);
  const labels = values.map((value) => ((value - offset) / 10 ** exponent).toFixed(decimals));
  const scale = exponent ? `× 1e${exponent}` : "";
  const shift = offset ? `${offset > 0 ? "+" : "-"} ${+Math.abs(offset).toPrecision(15)}` : "";
  const useMinusSign = (/** @type {string} */ text) => text.replaceAll("-", "−");
  const note = `${scale} ${shift}`.trim();
  return { labels: labels.map(useMinusSign), note: note && useMinusSign(`(${note})`) };
}

/**
 * Cache the last result of `compute`, comparing arguments by identity.
 * @template {any[]} Inputs, Output
 * @param {(...inputs: Inputs) => Output} compute
 * @returns {(...inputs: Inputs) => Output}
 */
export function memoize(compute) {
  /** @type {{inputs: Inputs, output: Output} | undefined} */
  let last;
  return (...inputs) => {
    if (!last?.inputs.every((input, i) => input === inputs[i])) {
      last = { inputs, output: compute(...inputs) };
    }
    return last.output;
  };
}
