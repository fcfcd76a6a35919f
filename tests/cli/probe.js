// Appended to a report: uses it as a reader would, and notes what happened in the page's title.
/* global timeCharts */
{
  const facts = [];
  const ranges = () => new Set(timeCharts.map(chart => String(chart.xAxisRange())));
  const [whole] = ranges();
  facts.push(`charts=${document.querySelectorAll('.chart .dygraph-axis-label-x').length > 0 &&
    [...document.querySelectorAll('.chart')].filter(chart => chart.querySelector('canvas')).length}`);

  const pauses = timeCharts[1];
  let longest = 0;
  for (let row = 0; row < pauses.numRows(); row++) {
    for (let column = 1; column < pauses.numColumns(); column++) {
      longest = Math.max(longest, pauses.getValue(row, column));
    }
  }
  facts.push(`longest=${longest}`, `in_view=${longest < pauses.yAxisRange()[1]}`);

  const frame = document.querySelector('#heap .chart');
  const { left, width } = frame.getBoundingClientRect();
  const hover = new MouseEvent('mousemove', { clientX: left + width / 2, bubbles: true });
  frame.querySelectorAll('canvas')[1].dispatchEvent(hover);
  facts.push(`hover=${/ s · .* MiB$/.test(frame.querySelector('.readout').textContent)}`);
  for (const [type, part] of [['pointerdown', 0.4], ['pointermove', 0.5], ['pointerup', 0.6]]) {
    frame.dispatchEvent(new PointerEvent(type, { clientX: left + width * part, bubbles: true }));
  }
  facts.push(`zoom_together=${ranges().size === 1 && !ranges().has(whole)}`);
  document.querySelector('#reset').click();
  facts.push(`reset=${ranges().size === 1 && ranges().has(whole)}`);

  const worst = document.querySelector('#worst button');
  worst.click();
  const [from, to] = pauses.xAxisRange();
  const time = Number(worst.dataset.time);
  facts.push(`finds_worst=${!ranges().has(whole) && from <= time && time <= to}`);

  facts.push(`fits=${document.documentElement.scrollWidth <= innerWidth}`);
  facts.push(`fetches=${performance.getEntriesByType('resource').length}`);
  document.title = facts.join(' ');
}
