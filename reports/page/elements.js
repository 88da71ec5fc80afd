// The elements, labels and tables of a page. Every name goes in as text, never as markup.
'use strict';

const palette = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#7a5fc7', '#8c6d31', '#555555', '#a6b800'];
const colour = (index) => palette[index % palette.length];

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

function key(parent, mark, background, text) {
  const entry = add(parent, 'div', '', 'key');
  Object.assign(add(entry, 'span', mark).style, {background, color: '#fff'});
  entry.append(text);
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
