// Charts of the rows of results.

const mostSeries = 20;
const unchanged = 'the default';

function chart(parent, type, content, options, plugins = []) {
  new Chart(add(add(parent, 'div', '', 'plot'), 'canvas'), {type, data: content, plugins, options: {animation: false, maintainAspectRatio: false, ...options}});
}

function logAxis(title, format = rounded, base = 10) {
  return {
    type: 'logarithmic',
    bounds: 'data',
    title: {display: true, text: title},
    ticks: {callback: format},
    afterBuildTicks(axis) {
      const first = Math.floor(Math.log(axis.min) / Math.log(base));
      const last = Math.ceil(Math.log(axis.max) / Math.log(base));
      const steps = base === 10 && last - first < 4 ? [1, 2, 5] : [1];
      const values = Array.from({length: last - first + 1}, (_, index) => base ** (first + index)).flatMap((value) => steps.map((step) => step * value));
      const inside = values.filter((value) => value >= axis.min && value <= axis.max);
      axis.ticks = (inside.length > 1 ? inside : [axis.min, axis.max]).map((value) => ({value}));
    },
  };
}

const timeAxis = (heights) => ({...logAxis('time', durationOf), min: Math.min(...heights) / 1.3, max: Math.max(...heights) * 1.3});
const bandwidthAxis = () => ({beginAtZero: true, title: {display: true, text: 'bus bandwidth (GB/s)'}});

// The area between a line's `low_us` and `high_us`, as two lines that the legend leaves out.
function band(points, index) {
  if (!points.every(({row}) => row.low_us > 0)) return [];
  return ['low_us', 'high_us'].map((field, order) => ({
    label: '', data: points.map(({x, row, heightOf}) => ({x, y: heightOf(row[field])})), showLine: true, pointRadius: 0, borderWidth: 0,
    backgroundColor: `${colour(index)}30`, fill: order ? '-1' : false,
  }));
}

// A line for each group of rows and each of `times`, over the sizes, or else over the nodes. With `asBandwidth`,
// each time is drawn as the bus bandwidth that it gives.
function curves(parent, rows, names, times, asBandwidth = false) {
  const across = varying(rows, ['bytes', 'nodes'])[0];
  const shown = rows.filter((row) => row[across] > 0);
  const fields = varying(shown, names.filter((name) => name !== across));
  const groups = [...groupBy(shown, (row) => labelOf(row, fields))];
  if (rows.length === 1) return;
  if (!across) return asBandwidth || bars(parent, rows, varying(rows, names), times);
  if (groups.length > mostSeries) add(parent, 'p', `The first ${mostSeries} of ${groups.length} lines.`);
  const datasets = groups.slice(0, mostSeries).flatMap(([label, members], index) => times.flatMap(([field, name], order) => {
    const points = members.filter((row) => row[field] > 0).map((row) => {
      const heightOf = (time) => asBandwidth ? row.busbw_GBps * row.time_us / time : time;
      return {x: row[across], y: heightOf(row[field]), row, heightOf};
    }).sort((a, b) => a.x - b.x);
    return [{
      label: [label, times.length > 1 || !label ? name : ''].filter(Boolean).join(': '), data: points.map(({x, y}) => ({x, y})),
      borderColor: colour(index), backgroundColor: order ? '#fff' : colour(index), borderWidth: 2, showLine: true,
      borderDash: order ? [6, 4] : [], pointStyle: index < palette.length ? 'circle' : 'triangle',
    }, ...(name === 'predicted' ? band(points, index) : [])];
  }));
  const x = across === 'bytes' ? logAxis('size', sizeOf, 4) : logAxis('nodes', rounded, 2);
  const y = asBandwidth ? bandwidthAxis() : timeAxis(datasets.flatMap((line) => line.data.map((point) => point.y)));
  chart(parent, 'scatter', {datasets}, {scales: {x, y}, plugins: {legend: {position: 'bottom', labels: {usePointStyle: true, filter: (item) => item.text}}}});
  if (asBandwidth) parent.lastChild.classList.add('bandwidth');
  if (!asBandwidth && datasets.some((line) => line.fill)) add(parent, 'p', 'Four of five real runs should fall within the bands.');
}

function bandwidthAndTime(parent, rows, names, times) {
  if (rows.some((row) => row.busbw_GBps > 0)) curves(parent, rows.filter((row) => row.busbw_GBps > 0), names, times, true);
  curves(parent, rows, names, times);
}

function gains(parent, rows) {
  const sized = rows.filter((row) => row.bytes > 0);
  if (distinct(sized, 'bytes').length < 2 || sized.every((row) => row.gain === 1)) return;
  const datasets = [...groupBy(sized, (row) => row.nodes)].map(([nodes, members], index) => ({
    label: `nodes ${nodes}`, data: members.map((row) => ({x: row.bytes, y: row.gain})), showLine: true, borderColor: colour(index), backgroundColor: colour(index), borderWidth: 2,
  }));
  const y = {suggestedMin: 1, suggestedMax: 1.2, title: {display: true, text: 'times faster than the default'}};
  chart(parent, 'scatter', {datasets}, {scales: {x: logAxis('size', sizeOf, 4), y}, plugins: {legend: {position: 'bottom'}}});
}

function bars(parent, rows, fields, parts, stacked = false, axis = {title: {display: true, text: 'time'}, ticks: {callback: durationOf}}) {
  const shown = rows.slice(0, 40);
  if (shown.length < rows.length) add(parent, 'p', `The first ${shown.length} of ${rows.length} bars.`);
  const datasets = parts.map(([field, label], index) => ({label, data: shown.map((row) => row[field]), backgroundColor: colour(index), maxBarThickness: 40}));
  chart(parent, 'bar', {labels: shown.map((row) => labelOf(row, fields)), datasets},
    {indexAxis: 'y', scales: {x: {stacked, ...axis}, y: {stacked, ticks: {autoSkip: false}}}, plugins: {legend: {display: parts.length > 1}}});
  parent.lastChild.style.height = `${130 + 26 * shown.length}px`;
}

// Each part is a name and a time.
function shares(parent, parts) {
  const whole = parts.reduce((sum, [, time]) => sum + time, 0);
  const element = add(parent, 'table');
  for (const [name, time] of parts.filter(([, each]) => each > 1e-4 * whole)) {
    const line = add(element, 'tr');
    add(line, 'td', name);
    add(line, 'td', durationOf(time), 'number');
    add(line, 'td', `${(100 * time / whole).toFixed(1)}%`, 'number');
    add(add(line, 'td'), 'div', '', 'share').style.width = `${360 * time / whole}px`;
  }
}

function trainingStep(parent, row) {
  add(parent, 'h3', row.job);
  table(parent, [Object.fromEntries(['time_us', 'tokens_per_s', 'mfu', 'memory_bytes'].map((field) => [field, row[field]]))]);
  add(parent, 'p', "A GPU's time, on average:");
  const exposed = ['tensor', 'context', 'expert', 'data', 'pipeline'].map((kind) => [`exposed ${kind}-parallel`, row[`exposed_${kind}_us`]]);
  shares(parent, [['computation', row.compute_us], ...exposed, [row.bubble_us > 0 ? 'pipeline bubble' : 'idle', row.idle_us]]);
}

function winners(parent, rows) {
  // One size rounds down differently on different numbers of ranks.
  const columnOf = (bytes) => Math.round(4 * Math.log2(bytes + 1));
  const sizes = [...groupBy(distinct(rows, 'bytes'), columnOf).values()].map((alike) => Math.max(...alike)).sort((a, b) => a - b);
  const cells = groupBy(rows, (row) => `${row.nodes} ${columnOf(row.bytes)}`);
  if (cells.size < 2) return;
  const rivals = varying(rows, ['family', 'transport']);
  const fields = rivals.length > 0 ? rivals : ['family'];
  const subject = fields.join(' and ').replace('family', 'algorithm');
  add(parent, 'h3', cells.size < rows.length ? `The fastest ${subject}` : `The ${subject} chosen`);
  const names = [];
  // In the order of the rows, as the lines above take their colours.
  const labels = [...groupBy(rows, (row) => labelOf(row, fields)).keys()];
  const colourOf = (name) => name === unchanged ? '#c3c9d1' : colour(labels.indexOf(name));
  const table = add(add(parent, 'div', '', 'scroll'), 'table', '', 'grid');
  const head = add(table, 'tr');
  for (const text of ['nodes', ...sizes.map((size) => sizeOf(size).replace(/ (.).*/, '$1'))]) add(head, 'th', text);
  for (const nodes of distinct(rows, 'nodes').sort((a, b) => b - a)) {
    const line = add(table, 'tr');
    add(line, 'th', nodes);
    for (const size of sizes) {
      const cell = add(line, 'td');
      if (!cells.has(`${nodes} ${columnOf(size)}`)) continue;
      const best = fastest(cells.get(`${nodes} ${columnOf(size)}`));
      const name = labelOf(best, fields);
      if (!names.includes(name)) names.push(name);
      Object.assign(cell, {textContent: names.indexOf(name) + 1, title: `${best.algorithm}: ${durationOf(best.time_us)}`});
      Object.assign(cell.style, {background: colourOf(name), color: '#fff'});
    }
  }
  names.forEach((name, index) => key(parent, index + 1, colourOf(name), name));
}

function pareto(parent, rows, names) {
  const last = rows[rows.length - 1];
  const shown = rows.filter((row) => row.cost !== null && ['bytes', 'nodes', 'seed'].every((field) => row[field] === last[field]));
  if (shown.length === 0) return;
  add(parent, 'h3', `Cost against time, on ${last.nodes} nodes${last.bytes === null ? '' : ` at ${sizeOf(last.bytes)}`}`);
  const fields = varying(shown, names);
  const points = (onFront) => shown.filter((row) => row.pareto === onFront).map((row) => ({x: row.cost, y: row.time_us, row})).sort((a, b) => a.x - b.x);
  // A design on the front has the number of its row in the table below.
  const numbers = {id: 'numbers', afterDatasetsDraw(plot) {
    Object.assign(plot.ctx, {fillStyle: '#1c2430', font: 'bold 13px sans-serif'});
    const drawn = plot.getDatasetMeta(0).data;
    for (const alike of groupBy([...drawn.keys()], (index) => `${Math.round(drawn[index].x)} ${Math.round(drawn[index].y)}`).values())
      plot.ctx.fillText(alike.map((index) => index + 1).join(', '), drawn[alike[0]].x - 4, drawn[alike[0]].y + 19);
  }};
  chart(parent, 'scatter', {datasets: [
    {label: 'Pareto front', data: points(true), showLine: true, stepped: true, borderColor: colour(5), backgroundColor: colour(5), pointRadius: 5},
    {label: 'others', data: points(false), backgroundColor: '#8b95a3', pointRadius: 4}]},
  {scales: {x: {grace: '3%', title: {display: true, text: 'cost'}}, y: {beginAtZero: true, title: {display: true, text: 'time'}, ticks: {callback: durationOf}}},
    plugins: {tooltip: {callbacks: {label: (item) => labelOf(item.raw.row, fields)}}}}, [numbers]);
  table(parent, points(true).map(({row}, index) => ({design: index + 1, ...Object.fromEntries([...fields, 'cost', 'time_us'].map((field) => [field, row[field]]))})));
}
