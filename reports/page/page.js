// Draws a report from its data. Every name goes in as text, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const palette = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#7a5fc7', '#8c6d31', '#555555', '#a6b800'];
const colour = (index) => palette[index % palette.length];
const mostSeries = 20;
const unchanged = 'the default';

function add(parent, tag, text = '', className = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
}

function draw(parent, tag, attributes, tip) {
  const shape = parent.appendChild(document.createElementNS('http://www.w3.org/2000/svg', tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  if (tip) draw(shape, 'title', {}).textContent = tip;
  return shape;
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

const distinct = (rows, field) => [...new Set(rows.map((row) => row[field]))];
const varying = (rows, fields) => fields.filter((field) => distinct(rows, field).length > 1);
const labelOf = (row, fields) => fields.map((field) => /^[\d.]+$|^(true|false)$/.test(row[field]) || field.includes('.') ? `${headingOf(field)} ${row[field]}` : row[field]).join(', ');
const fastest = (rows) => rows.reduce((best, row) => row.time_us < best.time_us ? row : best);
const rounded = (value) => Number.isInteger(value) ? String(value) : String(Number(value.toPrecision(5)));

function sizeOf(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1.01 * bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function durationOf(microseconds) {
  const power = Math.max(0, Math.min(2, Math.floor(Math.log10(Math.max(microseconds, 1)) / 3)));
  return `${Number((microseconds / 1000 ** power).toPrecision(4))} ${['µs', 'ms', 's'][power]}`;
}

const headings = {
  algbw_GBps: 'algbw (GB/s)', busbw_GBps: 'busbw (GB/s)', mean_algbw_GBps: 'mean algbw (GB/s)', bytes: 'size', mfu: 'MFU', gflops: 'Gflop/s',
  tokens_per_s: 'tokens/s', rank_flops_per_s: 'flop/s of a rank', memory_bytes: 'GPU memory', replicas: 'data parallel', pareto: 'on the Pareto front',
  asked: 'algorithm asked for', library_algorithm: "library's algorithm",
};
// A system's keys keep their names, as --set takes them.
const headingOf = (field) => headings[field] ?? (field.includes('.') ? field : field.replace(/_(us|bytes)$/, '').replaceAll('_', ' '));

function cellOf(field, value) {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value !== 'number') return field === 'algorithm' ? (value ?? '').replace(/[:,]/g, '$& ') : value ?? '';
  if (field.endsWith('_us')) return durationOf(value);
  if (field === 'size' || field.endsWith('bytes')) return sizeOf(value);
  if (field === 'mfu' || field === 'error') return `${(100 * value).toFixed(1)}%`;
  return value >= 1e4 ? Math.round(value).toLocaleString('en') : rounded(value);
}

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
  if (distinct(sized, 'bytes').length < 2) return;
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

function key(parent, mark, background, text) {
  const entry = add(parent, 'div', '', 'key');
  Object.assign(add(entry, 'span', mark).style, {background, color: '#fff'});
  entry.append(text);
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

function table(parent, rows) {
  const mostRows = 5000;
  if (rows.length === 0) return;
  if (rows.length > mostRows) add(parent, 'p', `The first ${mostRows} of ${rows.length} rows.`);
  const fields = Object.keys(rows[0]).filter((field) => rows.some((row) => row[field] !== null));
  const kindOf = (field) => rows.some((row) => typeof row[field] === 'number') ? 'number' : rows.some((row) => row[field]?.length > 30) ? 'long' : '';
  const kinds = fields.map(kindOf);
  const element = add(add(parent, 'div', '', 'scroll'), 'table');
  const head = add(element, 'tr');
  fields.forEach((field, index) => Object.assign(add(head, 'th', headingOf(field), kinds[index]), {title: field}));
  for (const row of rows.slice(0, mostRows)) {
    const line = add(element, 'tr');
    // Pointing at a cell shows its value in full.
    fields.forEach((field, index) => Object.assign(add(line, 'td', cellOf(field, row[field]), kinds[index]), {title: row[field] ?? ''}));
  }
}

// Hosts are at the bottom, and each switch as high as it is far from them, over its neighbours.
function layOut({vertices, cables}, width, rowHeight) {
  const neighbours = vertices.map(() => []);
  for (const [a, b] of cables) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const places = new Map();
  const levels = [];
  let level = vertices.flatMap((vertex, index) => vertex.host ? [index] : []);
  while (level.length > 0) {
    level.forEach((vertex, order) => places.set(vertex, {x: (order + 0.5) * width / level.length, level: levels.length, room: width / level.length}));
    levels.push(level);
    const next = [...new Set(level.flatMap((vertex) => neighbours[vertex]))].filter((vertex) => !places.has(vertex));
    const centreOf = (vertex) => {
      const below = neighbours[vertex].filter((other) => places.has(other));
      return Math.round(below.reduce((sum, other) => sum + places.get(other).x, 0) / below.length);
    };
    level = next.map((vertex) => [centreOf(vertex), vertex]).sort((a, b) => a[0] - b[0] || a[1] - b[1]).map((pair) => pair[1]);
  }
  for (const place of places.values()) place.y = 70 + rowHeight * (levels.length - 1 - place.level);
  const bendOf = (from, to) => [0, from.level === to.level ? Math.min(110, 20 + Math.abs(from.x - to.x) / 4) : 0];
  return {places, height: 100 + rowHeight * (levels.length - 1), bendOf};
}

// The even dimensions of a torus run across, and the odd ones down. Each dimension repeats the grid of those before it.
function layOutTorus({vertices, cables, dimensions}, width) {
  const extent = [1, 1];
  const strides = dimensions.map((length, dimension) => {
    const stride = extent[dimension % 2] + (dimension > 1 ? 0.5 : 0);
    extent[dimension % 2] += stride * (length - 1);
    return stride;
  });
  const pitch = Math.min(90, width / (extent[0] + 1));
  const places = new Map();
  const hostsOn = new Map();
  for (const [host, chip] of cables.map(([a, b]) => vertices[a].host ? [a, b] : [b, a]).filter(([host]) => vertices[host].host)) {
    const at = [(width / pitch - extent[0] + 1) / 2, 0.8];
    let rest = vertices[host].position;
    dimensions.forEach((length, dimension) => {
      at[dimension % 2] += rest % length * strides[dimension];
      rest = Math.floor(rest / length);
    });
    const angle = 0.8 + 0.3 * (hostsOn.get(chip) ?? 0);
    hostsOn.set(chip, (hostsOn.get(chip) ?? 0) + 1);
    places.set(chip, {x: pitch * at[0], y: pitch * at[1], room: pitch / 2});
    places.set(host, {x: pitch * (at[0] + 0.33 * Math.cos(angle)), y: pitch * (at[1] + 0.33 * Math.sin(angle)), room: pitch / 10});
  }
  // A cable that passes other switches curves round them.
  const bendOf = (from, to) => {
    const length = Math.hypot(from.x - to.x, from.y - to.y);
    const bend = length > 1.01 * pitch ? Math.min(0.9 * pitch, 0.2 * pitch + length / 12) : 0;
    return from.y === to.y ? [0, bend] : [bend, 0];
  };
  return {places, height: pitch * (extent[1] + 0.4), bendOf};
}

const heat = (load) => load === 0 ? '#dde1e6' : `hsl(${210 + 150 * Math.min(load, 1)}, 80%, ${68 - 24 * Math.min(load, 1)}%)`;

function topology(parent, fabric) {
  add(parent, 'h3', 'Link load');
  add(parent, 'p', 'The share of the run for which each cable is busy, in its busier direction. Point at one for its name.' +
    (fabric.spreads ? ' Where traffic is spread evenly, one cable shows the load of all its like.' : ''));
  const {places, height, bendOf} = fabric.dimensions.length > 0 ? layOutTorus(fabric, 1000) : layOut(fabric, 1000, 130);
  const picture = draw(parent, 'svg', {viewBox: `0 0 1000 ${height}`});
  for (const [a, b, load] of [...fabric.cables].sort((first, second) => first[2] - second[2])) {
    const [from, to] = [places.get(a), places.get(b)];
    if (!from || !to) continue;
    const [left, rise] = bendOf(from, to);
    draw(picture, 'path', {d: `M${from.x},${from.y} Q${(from.x + to.x) / 2 - left},${(from.y + to.y) / 2 - rise} ${to.x},${to.y}`, fill: 'none', stroke: heat(load), 'stroke-width': 1 + 1.5 * load},
      `${fabric.vertices[a].name} – ${fabric.vertices[b].name}: ${Math.round(100 * load)}%`);
  }
  for (const [index, {x, y, room}] of places) {
    const {name, host} = fabric.vertices[index];
    const half = Math.min(host ? 4 : 12, 0.4 * room);
    draw(picture, 'rect', {x: x - half, y: y - 4, width: 2 * half, height: 8, fill: host ? '#8b95a3' : '#1c2430'}, name);
    if (room > 6.5 * name.length) draw(picture, 'text', {x, y: host ? y + 18 : y - 9, 'text-anchor': 'middle'}).textContent = name;
  }
  for (const load of [0, 0.25, 0.5, 0.75, 1]) key(parent, '', heat(load), `${100 * load}%`);
}

function steps(parent, rounds) {
  add(parent, 'h3', 'Step by step');
  add(parent, 'p', 'The buffer is cut into a block for each rank. A cell says how many ranks\' data for that block has reached that rank; an outline marks what is new.');
  const slider = Object.assign(add(parent, 'input'), {type: 'range', min: 0, max: rounds.length - 1, value: Math.ceil((rounds.length - 1) / 2)});
  slider.setAttribute('aria-label', 'step');
  const caption = add(parent, 'span');
  const grid = add(parent, 'table', '', 'grid');
  const membersOf = (bits) => rounds[0].sources.flatMap((_, rank) => bits >> rank & 1 ? [rank] : []);
  const most = Math.max(...rounds[rounds.length - 1].sources.flat().map((bits) => membersOf(bits).length));
  slider.oninput = () => {
    const step = Number(slider.value);
    const {sources, messages} = rounds[step];
    caption.textContent = step === 0 ? 'At the start' : `After step ${step} of ${rounds.length - 1}`;
    grid.replaceChildren();
    const head = add(grid, 'tr');
    for (const text of ['block', ...sources.keys(), '']) add(head, 'th', text);
    sources.forEach((blocks, rank) => {
      const line = add(grid, 'tr');
      add(line, 'th', `rank ${rank}`);
      blocks.forEach((bits, block) => {
        const members = membersOf(bits);
        const cell = add(line, 'td', members.length || '', step > 0 && rounds[step - 1].sources[rank][block] !== bits ? 'new' : '');
        cell.title = `from ranks ${members.join(', ') || 'none'}`;
        Object.assign(cell.style, {background: `hsl(205, 70%, ${96 - 58 * members.length / most}%)`, color: members.length > most / 2 ? '#fff' : ''});
      });
      const senders = messages.filter(([, to]) => to === rank).map(([from]) => from);
      add(line, 'th', senders.length ? `← rank ${senders.join(', ')}` : '');
    });
  };
  slider.oninput();
}

function closeups(parent) {
  add(parent, 'h2', 'One run, close up');
  const chooser = add(parent, 'select');
  chooser.setAttribute('aria-label', 'run');
  for (const closeup of data.closeups) add(chooser, 'option', closeup.title);
  const view = add(parent, 'div');
  chooser.selectedIndex = data.closeups.length - 1;
  chooser.onchange = () => {
    const closeup = data.closeups[chooser.selectedIndex];
    view.replaceChildren();
    if (closeup.summary) add(view, 'pre', closeup.summary);
    if (closeup.path.length > 0) {
      add(view, 'h3', 'The critical path');
      shares(view, closeup.path.map(([name, seconds]) => [name, 1e6 * seconds]));
    }
    const findings = add(view, 'ul');
    for (const finding of closeup.findings) add(findings, 'li', finding);
    if (closeup.topology) topology(view, closeup.topology);
    if (closeup.steps) steps(view, closeup.steps);
  };
  chooser.onchange();
}

// For each operation or workload.
const plots = {
  sim(parent, rows) {
    const competes = rows.some((row) => row.place !== null);
    bandwidthAndTime(parent, rows, ['nodes', 'transport', ...(competes ? ['family'] : [])], [['time_us', data.kind === 'emu' ? 'measured' : 'predicted']]);
    winners(parent, rows);
  },
  compare(parent, rows) {
    bandwidthAndTime(parent, rows.map((row) => ({...row, time_us: row.measured_us})), ['log', 'nodes', 'ranks', 'memory', 'asked'], [['measured_us', 'measured'], ['predicted_us', 'predicted']]);
  },
  tune(parent, rows) {
    gains(parent, rows);
    winners(parent, rows.map((row) => row.algorithm === row.default ? {...row, family: unchanged} : row));
    curves(parent, rows, ['nodes'], [['time_us', 'tuned'], ['default_us', 'default']]);
  },
  replay(parent, rows) {
    for (const row of rows.filter((each) => each.tokens_per_s !== null)) trainingStep(parent, row);
    if (rows.length === 1 && rows[0].tokens_per_s !== null) return;
    const split = rows.map((row) => ({...row, alone: row.compute_us - row.overlapped_us}));
    bars(parent, split, ['job'], [['alone', 'computation alone'], ['exposed_us', 'exposed communication'], ['overlapped_us', 'both at once'], ['idle_us', 'idle']], true);
  },
  sweep(parent, rows) {
    const done = rows.filter((row) => row.time_us !== null).map((row) => ({...row, bytes: row.size}));
    if (done.length === 0) return;
    const machines = ['system', ...Object.keys(done[0]).filter((field) => field.includes('.'))];
    // A study's training keys lie between these two fields.
    const fields = Object.keys(done[0]);
    const layout = fields.slice(fields.indexOf('size') + 1, fields.indexOf('nodes'));
    const names = [...machines, ...layout, 'nodes', 'seed', 'job', done.some((row) => row.asked === 'all') ? 'family' : 'asked'];
    if (layout.length > 0) {
      const byRate = [...done].sort((a, b) => b.tokens_per_s - a.tokens_per_s);
      bars(parent, byRate, varying(done, names), [['tokens_per_s', '']], false, {title: {display: true, text: 'tokens a second'}});
    } else {
      bandwidthAndTime(parent, done, names, [['time_us', 'predicted']]);
    }
    if (done[0].bytes !== null && varying(done, machines).length === 0) winners(parent, done);
    pareto(parent, done, names);
  },
};
plots.emu = plots.sim;
plots.validate = plots.compare;

function warnings(parent) {
  const mostWarnings = 5;
  const ofPoints = data.kind === 'sweep' ? data.tables[0].rows.flatMap((row) => row.error ?? row.warning ?? []) : [];
  const texts = [...new Set([...data.warnings, ...ofPoints])];
  for (const text of texts.slice(0, mostWarnings)) add(parent, 'p', `Warning: ${text}`, 'warning');
  if (texts.length <= mostWarnings) return;
  const others = add(parent, 'details');
  add(others, 'summary', 'More warnings');
  for (const text of texts.slice(mostWarnings)) add(others, 'p', text, 'warning');
}

function allPlots(body, results) {
  const rows = results.map((row) => ({...row, family: (row.algorithm ?? '').split(':')[0]}));
  for (const [title, members] of groupBy(rows, (row) => row.operation ?? row.workload ?? 'Where the time goes')) {
    const heading = add(body, 'h2', title);
    plots[data.kind](body, members);
    if (body.lastChild === heading) heading.remove();
  }
}

// In a notebook, the page is a frame below the notebook's own table.
function framedPlots() {
  document.body.style.margin = '0';
  allPlots(document.body, data.plots);
  const fit = () => window.frameElement?.setAttribute('height', Math.ceil(document.documentElement.getBoundingClientRect().height));
  new ResizeObserver(fit).observe(document.body);
}

function main() {
  const body = document.body;
  add(body, 'h1', `collsim ${data.kind}`);
  add(body, 'p', `Written by collsim ${data.version}, from this command:`);
  add(body, 'pre', data.command, 'command');
  warnings(body);
  if (data.summary) add(body, 'pre', data.summary.trimEnd());
  allPlots(body, data.tables[0].rows);
  if (data.closeups.length > 0) closeups(body);
  add(body, 'h2', 'Data');
  for (const [title, content] of [...data.tables.map((each) => [each.title, each.rows]), ...data.systems.map((each) => [`The system ${each.name}, ${data.kind === 'emu' ? 'which only chose the algorithms' : 'with every key'}`, each.keys])]) {
    const details = add(body, 'details');
    details.open = content.length <= 12;
    add(details, 'summary', title);
    table(details, content);
  }
}

if (data.plots) framedPlots();
else main();
document.body.dataset.drawn = 'all';
