// Pictures of one run: its fabric, and its steps.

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
