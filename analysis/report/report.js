// Draws the report's charts from the data in the page. Times are seconds and sizes are bytes.
// Names from a log reach the page only as text nodes, never through dygraphs, which writes HTML.
/* global Dygraph */
'use strict';

/**
 * @typedef {[number, number][]} Points
 *
 * @typedef {object} Data
 * @property {number} start
 * @property {number} end
 * @property {number[]} laterRuns
 * @property {number[]} outOfMemory
 * @property {number} quantum      0 when the collector has no targets, like the next two
 * @property {number} window
 * @property {number} utilization
 * @property {number} heapLimit    0 when unknown
 * @property {Points} used
 * @property {Points} live
 * @property {Points} heapSize
 * @property {Points} allocated    the total so far
 * @property {Points} mmu          by window length
 * @property {Points} tail         by n, the length that 1 pause in n reaches
 * @property {{name: string, points: Points}[]} pauses
 *
 * @typedef {{v: number, label: string}} Tick
 * @typedef {object} Axis
 * @property {(low: number, high: number, most: number) => Tick[]} ticks
 * @property {(value: number) => string} say
 * @property {boolean} [log]
 * @property {[number, number]} [range]
 *
 * @typedef {{name: string, points: Points, colour: string, style?: object}} Series
 * @typedef {{x?: number, y?: number, label: string, colour: string}} Guide  a line, or a point
 */

/** @param {string} selector */
const element = selector => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {Data} */
const data = JSON.parse(element('#data').textContent || '');

// Each reads well on both the light and the dark background.
const blue = '#3d82e8', teal = '#14a38b', amber = '#e09112', red = '#e5484d';
const violet = '#9a6be0', pink = '#dc62a8', grey = '#8892a2';

// Words

/** @param {number} value */
const rounded = (value, digits = 4) => String(Number(value.toPrecision(digits)));

/** @param {number} time */
function sayDuration(time) {
  if (time >= 1 || time === 0) {
    return `${rounded(time)} s`;
  }
  return time >= 1e-3 ? `${rounded(time * 1e3)} ms` : `${rounded(time * 1e6)} µs`;
}

/**
 * @param {number} time
 * @param {number} step  the least difference that must show
 */
function sayMoment(time, step) {
  const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)));
  if (data.end < 180) {
    return `${time.toFixed(decimals)} s`;
  }
  const fixed = Number(time.toFixed(decimals));
  const minutes = String(Math.floor(fixed / 60) % 60).padStart(2, '0');
  const seconds = (100 + fixed % 60).toFixed(decimals).slice(1);
  return `+${Math.floor(fixed / 3600)}:${minutes}:${seconds}`;
}

/** @param {number} bytes */
const byteScale = bytes => Math.min(6, Math.max(0, Math.floor(Math.log2(bytes) / 10)));

/** @param {number} bytes */
function sayBytes(bytes) {
  const scale = byteScale(bytes);
  const unit = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][scale];
  return bytes === 0 ? '0' : `${rounded(bytes / 1024 ** scale)} ${unit}`;
}

/** @param {number} fraction */
const sayPercent = fraction => `${rounded(fraction * 100, 3)}%`;

/** @param {number} n  1 in n */
const sayPercentile = n => (n < 1.001 ? 'min' : `p${rounded(100 - 100 / n, 2 + Math.log10(n))}`);

// Axes

/**
 * The least of 1, 2, 5, 10, 20 and so on that reaches the value.
 * @param {number} value
 */
function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 2, 5].find(factor => decade * factor >= value) || 10);
}

/**
 * @param {(least: number) => number} stepFor
 * @param {(value: number, step: number) => string} say
 * @returns {Axis['ticks']}
 */
const evenTicks = (stepFor, say) => (low, high, most) => {
  const step = stepFor((high - low) / most);
  const first = Math.ceil(low / step);
  const count = Math.min(Math.floor(high / step + 1e-9) - first + 1, 50);
  return Array.from({ length: count }, (_, i) => (first + i) * step)
    .map(v => ({ v, label: say(v, step) }));
};

/**
 * @param {Axis['say']} say
 * @param {number[][]} densities  factors in a decade
 * @returns {Axis}
 */
const logAxis = (say, densities = [[1, 2, 5], [1, 3], [1]]) => ({
  say,
  log: true,
  ticks(low, high, most) {
    /** @type {number[]} */
    let values = [];
    for (const factors of densities) {
      values = [];
      for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
        values.push(...factors.map(factor => factor * 10 ** power));
      }
      values = values.filter(v => v >= low * 0.999 && v <= high * 1.001);
      if (values.length <= most + 1) {
        break;
      }
    }
    const stride = Math.ceil(values.length / (most + 1));
    return values.filter((_, i) => i % stride === 0).map(v => ({ v, label: say(v) }));
  },
});

const clockSteps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800, 43200];

/** @param {number} least */
function timeStep(least) {
  if (least <= 10) {
    return roundUp(least);
  }
  return clockSteps.find(step => step >= least) || 86400 * roundUp(least / 86400);
}

// A log that was cut by hand may be empty for hours after its header.
const firstPause = Math.min(...data.pauses.map(({ points }) => points[0][0]));
const isMostlyEmpty = firstPause < data.end && data.end - firstPause < (data.end - data.start) / 3;
const start = isMostlyEmpty ? Math.max(data.start, firstPause - (data.end - firstPause) / 20) : data.start;

/** @type {[number, number]} */
const wholeLog = [start, Math.max(data.end, start + 1e-3)];
let shown = wholeLog;

/** @type {Axis} */
const timeAxis = {
  say: time => sayMoment(time, (shown[1] - shown[0]) / 1000),
  ticks: evenTicks(timeStep, sayMoment),
  range: wholeLog,
};

/**
 * @param {number} top
 * @param {string} suffix
 * @returns {Axis}
 */
function byteAxis(top, suffix = '') {
  /** @param {number} bytes */
  const say = bytes => sayBytes(bytes) + (bytes ? suffix : '');
  const ticks = evenTicks(least => 2 ** Math.ceil(Math.log2(least)), say);
  return { say, ticks, range: [0, Math.max(top, 1024) * 1.08] };
}

/** @param {Points} points */
const highest = points => points.reduce((most, point) => Math.max(most, point[1]), 0);

/**
 * A logarithmic axis of at most four decades. What is shorter rests on its floor.
 * @param {Points} points
 */
function durationScale(points) {
  const most = Math.max(highest(points), data.quantum, 1e-6);
  const least = points.reduce((low, [, y]) => (y ? Math.min(low, y) : low), data.quantum || most);
  const floor = Math.max(least, most / 1e4);
  return {
    /** @type {Axis} */
    axis: { ...logAxis(sayDuration), range: [Math.min(floor / 1.3, most / 5), most * 1.6] },
    /** @type {(some: Points) => Points} */
    lift: some => some.map(([x, y]) => [x, Math.max(y, floor)]),
  };
}

// Charts

/**
 * @param {HTMLElement} parent
 * @param {string} tag
 * @param {string} className
 */
const append = (parent, tag, className = '') =>
  parent.appendChild(Object.assign(document.createElement(tag), { className }));

/**
 * dygraphs takes one row for each x, with a column for each series.
 * @param {Series[]} series
 */
function toRows(series) {
  return series
    .flatMap(({ points }, column) => points.map(([x, y]) => {
      const row = [x, ...series.map(() => null)];
      row[column + 1] = y;
      return row;
    }))
    .sort((a, b) => Number(a[0]) - Number(b[0]));
}

/**
 * dygraphs's own toDomXCoord takes every x axis to be linear.
 * @param {Dygraph} graph
 * @param {number} x
 */
const pixelOf = (graph, x) => graph.getArea().x + graph.getArea().w * graph.toPercentXCoord(x);

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {Dygraph} graph
 * @param {Guide} guide
 */
function drawGuide(canvas, graph, { x, y, label, colour }) {
  const area = graph.getArea();
  const right = area.x + area.w;
  const px = x === undefined ? right : pixelOf(graph, x);
  const py = y === undefined ? area.y + area.h - 4 : graph.toDomYCoord(y);
  if (px < area.x || px > right + 1 || py < area.y) {
    return;
  }
  canvas.save();
  canvas.strokeStyle = canvas.fillStyle = colour;
  canvas.lineWidth = 1;
  canvas.setLineDash([5, 4]);
  canvas.beginPath();
  if (y === undefined) {
    canvas.moveTo(px, area.y);
    canvas.lineTo(px, area.y + area.h);
  } else {
    // A target for one window is in effect a floor for the longer ones too.
    canvas.moveTo(x === undefined ? area.x : px, py);
    canvas.lineTo(right, py);
  }
  canvas.stroke();
  if (x !== undefined && y !== undefined) {
    canvas.beginPath();
    canvas.arc(px, py, 4, 0, 2 * Math.PI);
    canvas.fill();
  }
  canvas.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const atRight = y !== undefined || px > right - 100;
  canvas.textAlign = atRight ? 'right' : 'left';
  const below = x !== undefined && y !== undefined;
  canvas.fillText(label, (below ? right : px) + (atRight ? -4 : 4), py + (below ? 14 : -4));
  canvas.restore();
}

/**
 * @param {Axis} axis
 * @param {number} pixelsPerLabel
 */
const axisOptions = ({ ticks, log = false }, pixelsPerLabel) => ({
  logscale: log,
  axisLabelWidth: 72,
  /** @type {(low: number, high: number, pixels: number) => Tick[]} */
  ticker: (low, high, pixels) => ticks(low, high, Math.max(2, Math.floor(pixels / pixelsPerLabel))),
});

/** @type {Dygraph[]} */
const timeCharts = [];

/**
 * @param {string} id  of the section
 * @param {{series: Series[], x: Axis, y: Axis, guides?: Guide[], empty: string}} chart
 */
function draw(id, { series: allSeries, x, y, guides = [], empty }) {
  const frame = element(`#${id} .chart`);
  const legend = element(`#${id} .legend`);
  const series = allSeries.filter(({ points }) => points.length > 0);
  if (series.length === 0) {
    frame.className = 'empty';
    frame.textContent = empty;
    document.querySelectorAll(`#${id} .legend, #${id} .note`).forEach(part => part.remove());
    return;
  }
  for (const { name, colour } of allSeries.length > 1 || id === 'pauses' ? series : []) {
    const entry = append(legend, 'span');
    append(entry, 'i').style.background = colour;
    entry.append(name);
  }
  if (x === timeAxis) {
    guides = guides.concat(
      data.laterRuns.map(time => ({ x: time, label: 'new run', colour: grey })),
      data.outOfMemory.map((time, i) => ({ x: time, label: i ? '' : 'out of memory', colour: red })));
  }

  const plot = append(frame, 'div');
  const readout = Object.assign(append(frame, 'div', 'readout'), { hidden: true });
  const graph = new Dygraph(plot, toRows(series), {
    labels: ['x', ...series.map((_, column) => String(column))],
    colors: series.map(({ colour }) => colour),
    series: Object.fromEntries(series.map(({ style }, column) => [column, style || {}])),
    axes: { x: axisOptions(x, 75), y: axisOptions(y, 30) },
    dateWindow: x.range,
    valueRange: y.range,
    connectSeparatedPoints: true,
    strokeWidth: 1.5,
    fillAlpha: 0.16,
    gridLineColor: 'rgba(136, 146, 162, 0.22)',
    gridLineWidth: 1,
    axisLineColor: grey,
    rightGap: 10,
    legend: 'never',
    showLabelsOnHighlight: false,
    interactionModel: {},
    highlightCircleSize: 4,
    /** @type {(canvas: CanvasRenderingContext2D, area: object, self: Dygraph) => void} */
    underlayCallback: (canvas, _, self) => guides.forEach(guide => drawGuide(canvas, self, guide)),
    /** @type {(event: Event, at: number, points: {name: string, yval: number?}[]) => void} */
    highlightCallback(_, at, points) {
      const values = points.filter(({ yval }) => yval !== null)
        .map(({ name, yval }) => `${series[Number(name)].name} ${y.say(Number(yval))}`);
      readout.textContent = [x.say(at), ...values].join(' · ');
      readout.hidden = false;
      const left = pixelOf(graph, at) - readout.offsetWidth / 2;
      readout.style.left = `${Math.max(0, Math.min(left, frame.offsetWidth - readout.offsetWidth))}px`;
    },
    unhighlightCallback() { readout.hidden = true; },
  });
  if (x === timeAxis) {
    timeCharts.push(graph);
    zoomOnDrag(frame, graph);
  }
}

// Zooming. dygraphs's own touch handling would keep a phone from scrolling past a chart.

/** @param {[number, number]} range */
function zoom(range) {
  shown = range;
  timeCharts.forEach(graph => graph.updateOptions({ dateWindow: range }));
  element('#reset').hidden = range === wholeLog;
}

/**
 * @param {HTMLElement} frame
 * @param {Dygraph} graph
 */
function zoomOnDrag(frame, graph) {
  const selection = Object.assign(append(frame, 'div', 'selection'), { hidden: true });
  let anchor = 0;
  /** @param {PointerEvent} event */
  const position = event => {
    const { x, w } = graph.getArea();
    return Math.max(x, Math.min(event.clientX - frame.getBoundingClientRect().left, x + w));
  };
  /** @param {PointerEvent} event */
  const stretch = event => {
    selection.style.left = `${Math.min(anchor, position(event))}px`;
    selection.style.width = `${Math.abs(anchor - position(event))}px`;
  };
  frame.classList.add('zooms');
  frame.onpointerdown = event => {
    anchor = position(event);
    selection.hidden = false;
    stretch(event);
  };
  frame.onpointermove = stretch;
  frame.onpointercancel = () => { selection.hidden = true; };
  frame.ondblclick = () => zoom(wholeLog);
  addEventListener('pointerup', event => {
    const [from, to] = [anchor, position(event)].sort((a, b) => a - b);
    if (!selection.hidden && to - from > 8 && shown[1] - shown[0] > 1e-5) {
      zoom([graph.toDataXCoord(from), graph.toDataXCoord(to)]);
    }
    selection.hidden = true;
  });
}

/** @param {number} time */
function showPause(time) {
  const reach = (wholeLog[1] - wholeLog[0]) / 50;
  zoom([Math.max(wholeLog[0], time - reach), time + reach]);
  element('#pauses').scrollIntoView({ behavior: 'smooth', block: 'center' });
}

// The five charts

/** @param {number} count */
const dots = count => ({ strokeWidth: 0, drawPoints: true, pointSize: count > 1500 ? 1.2 : 2.4 });

function drawHeap() {
  const most = Math.max(highest(data.used), highest(data.heapSize));
  const showsLimit = data.heapLimit > 0 && data.heapLimit < 2.5 * most;
  draw('heap', {
    series: [
      { name: 'in use', points: data.used, colour: blue, style: { fillGraph: true, strokeWidth: 1 } },
      { name: 'heap size', points: data.heapSize, colour: grey, style: { stepPlot: true } },
      { name: 'live after a full cycle', points: data.live, colour: amber, style: dots(data.live.length) },
    ],
    x: timeAxis,
    y: byteAxis(showsLimit ? Math.max(most, data.heapLimit) * 1.03 : most),
    guides: showsLimit ? [{ y: data.heapLimit, label: 'limit', colour: red }] : [],
    empty: 'This log does not tell how much of the heap was in use.',
  });
}

const quantumGuides = data.quantum ? [{ y: data.quantum, label: 'quantum', colour: grey }] : [];

function drawPauses() {
  const fixedColours = new Map([
    ['mark', blue], ['scavenge', blue], ['partial gc', blue], ['sweep', teal], ['global', amber],
    ['postcollect', pink], ['syncgc', red], ['donated', violet], ['other', grey],
  ]);
  const spareColours = [pink, amber, teal, violet, red];
  let spare = 0;
  const { axis, lift } = durationScale(data.pauses.flatMap(({ points }) => points));
  const series = data.pauses.map(({ name, points }) => ({
    name,
    points: lift(points),
    colour: fixedColours.get(name) || spareColours[spare++ % spareColours.length],
    style: dots(points.length),
  }));
  draw('pauses', {
    series,
    x: timeAxis,
    y: axis,
    guides: quantumGuides,
    empty: 'There were no pauses.',
  });
}

function drawDistribution() {
  // The shortest tenth would only stretch the axis.
  const { axis, lift } = durationScale(data.tail.filter((_, i, all) => !all[i + 1] || all[i + 1][0] > 1.1));
  const points = lift(data.tail);
  draw('distribution', {
    series: [{ name: 'pause', points, colour: blue, style: { stepPlot: true, strokeWidth: 2 } }],
    x: logAxis(sayPercentile, [[1, 2], [1]]),
    y: axis,
    guides: quantumGuides,
    empty: data.pauses.length ? 'Heartbeats do not tell percentiles.' : 'There were no pauses.',
  });
}

function drawMmu() {
  const label = `target: ${sayPercent(data.utilization)} over ${sayDuration(data.window)}`;
  draw('mmu', {
    series: [{ name: 'MMU', points: data.mmu, colour: teal, style: { fillGraph: true, strokeWidth: 2 } }],
    x: logAxis(sayDuration, [[1]]),
    y: { say: sayPercent, ticks: evenTicks(() => 0.25, sayPercent), range: [0, 1.04] },
    guides: data.window ? [{ x: data.window, y: data.utilization, label, colour: amber }] : [],
    empty: 'This needs the time of every pause, which this log does not have.',
  });
}

function drawAllocation() {
  // A rate over a sliver of time is mostly noise, so such a step joins the next.
  const sliver = (wholeLog[1] - wholeLog[0]) / 300;
  /** @type {Points} */
  const points = [];
  let [since, before] = data.allocated[0];
  for (const [time, total] of data.allocated) {
    if (time - since > sliver) {
      points.push([since, (total - before) / (time - since)]);
      [since, before] = [time, total];
    }
  }
  points.push(...points.slice(-1).map(last => /** @type {[number, number]} */ ([since, last[1]])));
  draw('allocation', {
    series: [{ name: 'allocating', points, colour: violet, style: { stepPlot: true, fillGraph: true } }],
    x: timeAxis,
    y: byteAxis(highest(points), '/s'),
    empty: 'This log does not tell how much was allocated.',
  });
}

drawHeap();
drawPauses();
drawDistribution();
drawMmu();
drawAllocation();
element('#reset').onclick = () => zoom(wholeLog);
document.querySelectorAll('button[data-time]').forEach(button => {
  button.addEventListener('click', () => showPause(Number(button.getAttribute('data-time'))));
});
