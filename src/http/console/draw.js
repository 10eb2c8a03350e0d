// Elements, numbers and charts. Text only ever goes in as text nodes.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export const exact = new Intl.NumberFormat("en").format;
export const brief = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3}).format;
export const percent = new Intl.NumberFormat("en", {style: "percent"}).format;
export const duration = (ms) => (ms < 1000 ? `${brief(ms)} ms` : `${brief(ms / 1000)} s`);
export const moment = new Intl.DateTimeFormat("en", {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23",
}).format;

const label = (x, y, anchor, text, kind = "") =>
  svg("text", {x, y, "text-anchor": anchor, class: kind}, text);

/** One value over time, from zero to its peak. */
export function drawSeries(chart, samples, field, format) {
  const {clientWidth: width, clientHeight: height} = chart;
  const floor = height - 14;
  const peak = Math.max(...samples.map((sample) => sample[field]));
  const span = samples.at(-1).time - samples[0].time;
  const points = samples.map((sample) => [
    width * (span > 0 ? (sample.time - samples[0].time) / span : 1),
    floor * (1 - sample[field] / (peak || 1)),
  ]).join(" ");
  const since = span < 120_000 ? `${Math.round(span / 1000)} s` : `${Math.round(span / 60_000)} min`;
  chart.setAttribute("aria-label", `The peak of the last ${since} was ${format(peak)}`);
  chart.replaceChildren(
    svg("polygon", {class: "area", points: `0,${floor} ${points} ${width},${floor}`}),
    svg("polyline", {class: "line", points}),
    label(0, height, "start", `last ${since}`),
    label(width, height, "end", `peak ${format(peak)}`),
  );
}

/** Bars for the authors between two thresholds, on a log scale, and a line for the CPU at each. */
export function drawCurve(chart, {curve, present, recommended}, chosen) {
  const {clientWidth: width, clientHeight: height} = chart;
  const [left, right, top, floor] = [34, width - 34, 20, height - 34];
  const step = (right - left) / Math.max(curve.length - 1, 1);
  const x = (index) => left + index * step;
  const authors = curve.slice(1).map((row, index) => curve[index].pulled_authors - row.pulled_authors);
  const mostAuthors = Math.max(...authors, 1);
  const mostCores = Math.max(...curve.map((row) => row.cpu_cores));
  const y = (row) => floor - (floor - top) * row.cpu_cores / mostCores;

  const bars = authors.map((count, index) => {
    const size = (floor - top) * Math.log1p(count) / Math.log1p(mostAuthors);
    return svg("rect", {
      class: `bar ${index < chosen ? "pushed" : "pulled"}`,
      x: x(index) + 1, y: floor - size, width: Math.max(step - 2, 1), height: size, rx: 2,
    }, svg("title", {}, `${exact(count)} with ${exact(curve[index].threshold)} followers or more`));
  });
  const stride = Math.ceil(34 / step);
  const ticks = curve.flatMap((row, index) =>
    (index % stride ? [] : label(x(index), floor + 15, "middle", brief(row.threshold))));
  const notes = curve.flatMap((row, index) => {
    const note = row.threshold === present ? "now" : row.threshold === recommended ? "best" : null;
    return note ? label(x(index), y(row) - 9, "middle", note, "note") : [];
  });
  chart.replaceChildren(
    svg("line", {class: "rule", x1: left, x2: right, y1: floor, y2: floor}),
    ...bars, ...ticks,
    label(width / 2, height - 2, "middle", "followers"),
    label(left - 6, top + 4, "end", brief(mostAuthors)),
    label(right + 6, top + 4, "start", mostCores.toPrecision(2)),
    label(left - 6, floor, "end", "0"),
    label(right + 6, floor, "start", "0"),
    svg("line", {class: "cut", x1: x(chosen), x2: x(chosen), y1: top, y2: floor}),
    svg("polyline", {class: "line", points: curve.map((row, index) => [x(index), y(row)]).join(" ")}),
    svg("circle", {class: "dot", cx: x(chosen), cy: y(curve[chosen]), r: 6}),
    ...notes,
  );
}
