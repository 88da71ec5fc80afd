// Draws a report from its data. Every name goes in as text, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const palette = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#7a5fc7', '#8c6d31', '#555555', '#a6b800'];
const colour = (index) => palette[index % palette.length];
const mostSeries = 20;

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
const labelOf = (row, fields) => fields.map((field) => typeof row[field] === 'number' || field.includes('.') ? `${field} ${row[field]}` : row[field]).join(', ');
const fastest = (rows) => rows.reduce((best, row) => row.time_us < best.time_us ? row : best);
const rounded = (value) => Number.isInteger(value) ? String(value) : String(Number(value.toPrecision(5)));

function sizeOf(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1.01 * bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function chart(parent, type, content, options) {
  new Chart(add(add(parent, 'div', '', 'plot'), 'canvas'), {type, data: content, options: {animation: false, maintainAspectRatio: false, ...options}});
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

// A line for each group of rows and each of `times`, over the sizes, or else over the nodes.
function curves(parent, rows, names, times) {
  const across = varying(rows, ['bytes', 'nodes'])[0];
  const shown = rows.filter((row) => row[across] > 0);
  const fields = varying(shown, names.filter((name) => name !== across));
  const groups = [...groupBy(shown, (row) => labelOf(row, fields))];
  if (rows.length === 1) return;
  if (!across) return bars(parent, rows, varying(rows, names), times);
  if (groups.length > mostSeries) add(parent, 'p', `The first ${mostSeries} of ${groups.length} lines.`);
  const datasets = groups.slice(0, mostSeries).flatMap(([label, members], index) => times.map(([field, name], order) => ({
    label: [label, times.length > 1 || !label ? name : ''].filter(Boolean).join(': '),
    data: members.filter((row) => row[field] > 0).map((row) => ({x: row[across], y: row[field]})).sort((a, b) => a.x - b.x),
    borderColor: colour(index), backgroundColor: order ? '#fff' : colour(index), borderWidth: 2, showLine: true,
    borderDash: order ? [6, 4] : [], pointStyle: index < palette.length ? 'circle' : 'triangle',
  })));
  const heights = datasets.flatMap((line) => line.data.map((point) => point.y));
  const x = across === 'bytes' ? logAxis('size', sizeOf, 4) : logAxis('nodes', rounded, 2);
  chart(parent, 'scatter', {datasets}, {scales: {x, y: {...logAxis('time (µs)'), min: Math.min(...heights) / 1.3, max: Math.max(...heights) * 1.3}}, plugins: {legend: {position: 'bottom'}}});
}

function bars(parent, rows, fields, times, stacked = false) {
  const shown = rows.slice(0, 40);
  const datasets = times.map(([field, label], index) => ({label, data: shown.map((row) => row[field]), backgroundColor: colour(index), maxBarThickness: 40}));
  chart(parent, 'bar', {labels: shown.map((row) => labelOf(row, fields)), datasets},
    {indexAxis: 'y', scales: {x: {stacked, title: {display: true, text: 'time (µs)'}}, y: {stacked}}});
  parent.lastChild.style.height = `${Math.min(900, 130 + 26 * shown.length)}px`;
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
  add(parent, 'h3', cells.size < rows.length ? 'The fastest algorithm' : 'The algorithm chosen');
  const names = [];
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
      const name = best.algorithm.split(':')[0];
      if (!names.includes(name)) names.push(name);
      Object.assign(cell, {textContent: names.indexOf(name) + 1, title: `${best.algorithm}: ${rounded(best.time_us)} µs`});
      Object.assign(cell.style, {background: colour(names.indexOf(name)), color: '#fff'});
    }
  }
  names.forEach((name, index) => key(parent, index + 1, colour(index), name));
}

function pareto(parent, rows, names) {
  const last = rows[rows.length - 1];
  const shown = rows.filter((row) => row.cost !== null && ['bytes', 'nodes', 'seed'].every((field) => row[field] === last[field]));
  if (shown.length === 0) return;
  add(parent, 'h3', `Cost against time, on ${last.nodes} nodes${last.bytes === null ? '' : ` at ${sizeOf(last.bytes)}`}`);
  const fields = varying(shown, names);
  const points = (onFront) => shown.filter((row) => row.pareto === onFront).map((row) => ({x: row.cost, y: row.time_us, row})).sort((a, b) => a.x - b.x);
  chart(parent, 'scatter', {datasets: [
    {label: 'Pareto front', data: points(true), showLine: true, stepped: true, borderColor: colour(5), backgroundColor: colour(5), pointRadius: 5},
    {label: 'others', data: points(false), backgroundColor: '#8b95a3', pointRadius: 4}]},
  {scales: {x: {title: {display: true, text: 'cost'}}, y: {beginAtZero: true, title: {display: true, text: 'time (µs)'}}},
    plugins: {tooltip: {callbacks: {label: (item) => labelOf(item.raw.row, fields)}}}});
  table(parent, points(true).map(({row}) => Object.fromEntries([...fields, 'cost', 'time_us'].map((field) => [field, row[field]]))));
}

function table(parent, rows) {
  const mostRows = 5000;
  if (rows.length === 0) return;
  if (rows.length > mostRows) add(parent, 'p', `The first ${mostRows} of ${rows.length} rows.`);
  const fields = Object.keys(rows[0]).filter((field) => rows.some((row) => row[field] !== null));
  const kindOf = (field) => rows.some((row) => typeof row[field] === 'number') ? 'number' : '';
  const kinds = fields.map(kindOf);
  const element = add(add(parent, 'div', '', 'scroll'), 'table');
  const head = add(element, 'tr');
  fields.forEach((field, index) => add(head, 'th', field, kinds[index]));
  for (const row of rows.slice(0, mostRows)) {
    const line = add(element, 'tr');
    fields.forEach((field, index) => add(line, 'td', typeof row[field] === 'number' ? rounded(row[field]) : row[field] ?? '', kinds[index]));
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
  return {places, height: 100 + rowHeight * (levels.length - 1)};
}

const heat = (load) => load === 0 ? '#dde1e6' : `hsl(${210 + 150 * Math.min(load, 1)}, 80%, ${68 - 24 * Math.min(load, 1)}%)`;

function topology(parent, fabric) {
  add(parent, 'h3', 'Link load');
  add(parent, 'p', 'The share of the run for which each cable is busy, in its busier direction. Point at one for its name.' +
    (fabric.spreads ? ' Where traffic is spread evenly, one cable shows the load of all its like.' : ''));
  const {places, height} = layOut(fabric, 1000, 130);
  const picture = draw(parent, 'svg', {viewBox: `0 0 1000 ${height}`});
  for (const [a, b, load] of [...fabric.cables].sort((first, second) => first[2] - second[2])) {
    const [from, to] = [places.get(a), places.get(b)];
    if (!from || !to) continue;
    const rise = from.level === to.level ? Math.min(110, 20 + Math.abs(from.x - to.x) / 4) : 0;
    draw(picture, 'path', {d: `M${from.x},${from.y} Q${(from.x + to.x) / 2},${(from.y + to.y) / 2 - rise} ${to.x},${to.y}`, fill: 'none', stroke: heat(load), 'stroke-width': 1 + 1.5 * load},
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
  add(parent, 'h2', data.kind === 'compare' ? 'Errors' : 'One run, close up');
  const chooser = add(parent, 'select');
  chooser.setAttribute('aria-label', 'run');
  for (const closeup of data.closeups) add(chooser, 'option', closeup.title);
  chooser.hidden = data.kind === 'compare';
  const view = add(parent, 'div');
  chooser.selectedIndex = data.closeups.length - 1;
  chooser.onchange = () => {
    const closeup = data.closeups[chooser.selectedIndex];
    view.replaceChildren();
    if (closeup.explanation) add(view, 'pre', closeup.explanation);
    if (closeup.topology) topology(view, closeup.topology);
    if (closeup.steps) steps(view, closeup.steps);
  };
  chooser.onchange();
}

// For each operation or workload.
const plots = {
  sim(parent, rows) {
    const competes = rows.some((row) => row.place !== null);
    curves(parent, rows, ['nodes', 'transport', ...(competes ? ['family'] : [])], [['time_us', data.kind === 'emu' ? 'measured' : 'predicted']]);
    winners(parent, rows);
  },
  compare(parent, rows) {
    curves(parent, rows, ['log', 'nodes', 'ranks', 'memory', 'asked'], [['measured_us', 'measured'], ['predicted_us', 'predicted']]);
  },
  tune(parent, rows) {
    curves(parent, rows, ['nodes'], [['time_us', 'tuned'], ['default_us', 'default']]);
    winners(parent, rows);
  },
  replay(parent, rows) {
    const split = rows.map((row) => ({...row, alone: row.compute_us - row.overlapped_us}));
    bars(parent, split, ['job'], [['alone', 'computation alone'], ['exposed_us', 'exposed communication'], ['overlapped_us', 'both at once'], ['idle_us', 'idle']], true);
  },
  sweep(parent, rows) {
    const done = rows.filter((row) => row.time_us !== null).map((row) => ({...row, bytes: row.size}));
    if (done.length === 0) return;
    const machines = ['system', ...Object.keys(done[0]).filter((field) => field.includes('.'))];
    const names = [...machines, 'nodes', 'seed', 'job', done.some((row) => row.asked === 'all') ? 'family' : 'asked'];
    curves(parent, done, names, [['time_us', 'predicted']]);
    if (done[0].bytes !== null && varying(done, machines).length === 0) winners(parent, done);
    pareto(parent, done, names);
  },
};
plots.emu = plots.sim;

function main() {
  const body = document.body;
  add(body, 'h1', `collsim ${data.kind}`);
  add(body, 'p', `Written by collsim ${data.version}, from this command:`);
  add(body, 'pre', data.command, 'command');
  const rows = data.tables[0].rows.map((row) => ({...row, family: (row.algorithm ?? '').split(':')[0]}));
  for (const [title, members] of groupBy(rows, (row) => row.operation ?? row.workload ?? 'Where the time goes')) {
    const heading = add(body, 'h2', title);
    plots[data.kind](body, members);
    if (body.lastChild === heading) heading.remove();
  }
  if (data.closeups.length > 0) closeups(body);
  add(body, 'h2', 'Data');
  for (const [title, content] of [...data.tables.map((each) => [each.title, each.rows]), ...data.systems.map((each) => [`The system ${each.name}, ${data.kind === 'emu' ? 'which only chose the algorithms' : 'with every key'}`, each.keys])]) {
    const details = add(body, 'details');
    details.open = content.length <= 12;
    add(details, 'summary', title);
    table(details, content);
  }
  body.dataset.drawn = 'all';
}

main();
