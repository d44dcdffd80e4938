// A task's throughput and lag over its last minutes, each on a scale of its own.

import { html, number, span, svg } from "./dom.js";

const WIDTH = 600;
const HEIGHT = 100;
const FEWEST_SAMPLES = 30;

/** The least round number that is no lower than any of the values. */
function ceiling(values, least) {
  const highest = Math.max(least, ...values);
  const magnitude = 10 ** Math.floor(Math.log10(highest));
  return [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * magnitude >= highest) * magnitude;
}

export function chart(task, periodSeconds) {
  const steps = Math.max(FEWEST_SAMPLES, task.rates.length - 1);
  const x = (index) => WIDTH - ((task.rates.length - 1 - index) * WIDTH) / steps;
  const points = (values, top) =>
    values.map((value, index) => `${x(index)},${HEIGHT - (value / top) * HEIGHT}`).join(" ");
  const topRate = ceiling(task.rates, 10);
  const topLag = ceiling(task.lags_millis, 1000);
  const rates = points(task.rates, topRate);
  const frame = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Throughput and lag",
  };
  return html("figure", {},
    html("figcaption", {},
      html("span", { class: "rate" }, `throughput, 0 to ${number(topRate)}/s`),
      html("span", {}, `last ${span(steps * periodSeconds)}`),
      html("span", { class: "lag" }, `lag, 0 to ${span(topLag / 1000)}`)),
    svg("svg", frame,
      [0, HEIGHT / 2, HEIGHT].map((y) => svg("line", { x1: 0, x2: WIDTH, y1: y, y2: y })),
      svg("polygon", { class: "rate", points: `${x(0)},${HEIGHT} ${rates} ${WIDTH},${HEIGHT}` }),
      svg("polyline", { class: "rate", points: rates }),
      svg("polyline", { class: "lag", points: points(task.lags_millis, topLag) })));
}
