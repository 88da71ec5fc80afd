// Draws the page of each command from its data.

const data = JSON.parse(document.getElementById('data').textContent);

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
