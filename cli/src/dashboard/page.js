// Whatever comes from the store is put on the page as a text node, never as markup.

const POINTS = 60;
const $ = (selector) => document.querySelector(selector);
const count = (number) => Math.round(number).toLocaleString('en');
const percent = (part, whole) => `${(100 * part / (whole || 1)).toFixed(1)}%`;

function bytes(number) {
  const power = Math.min(3, Math.floor(Math.log2(number || 1) / 10));
  return `${(number / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

async function ask(question) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const response = await fetch('/ask', { method: 'POST', headers, body: JSON.stringify(question) }).catch(() => {
    throw new Error('`larder dashboard` does not answer; is it still running?');
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function element(name, children = [], properties = {}) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function fill(section, rows, heading) {
  const row = (kind) => (cells) => element('tr', cells.map((cell) => element(kind, [cell])));
  const head = heading && rows.length ? [row('th')(heading)] : [];
  $(`${section} table`).replaceChildren(...head, ...rows.map(row('td')));
}

function bar(part, whole) {
  const made = element('div', [], { className: 'bar' });
  made.style.width = percent(part, whole);
  return made;
}

// Charts

const rates = [];
let previous;

function chart(section, names, text, fixedTop) {
  const values = rates.flatMap((rate) => names.map((name) => rate[name] ?? 0));
  const top = fixedTop ?? Math.max(1, Math.ceil(Math.max(...values)));
  $(`${section} svg`).replaceChildren(...names.map((name) => {
    const steps = rates.map((rate, at) => {
      const point = `${POINTS + 1 - rates.length + at} ${100 - 100 * rate[name] / top}`;
      if (rate[name] === null) return '';
      return (rates[at - 1]?.[name] ?? null) === null ? `M${point}h0` : `L${point}`;
    });
    const path = document.createElementNS('http://www.w3.org/2000/svg', 'path');
    path.setAttribute('d', steps.join(''));
    return path;
  }));
  $(`${section} output`).textContent = text;
  $(`${section} .scale`).textContent = fixedTop ? '0 to 100%' : `0 to ${count(top)}`;
}

function drawCharts(stats) {
  const before = previous;
  previous = { ...stats, at: performance.now() };
  const reads = stats.hits + stats.misses;
  $('#hit-rate p span').textContent = reads ? `${percent(stats.hits, reads)} overall` : '';
  // A resized store counts from zero again.
  if (before?.started_at_ms !== stats.started_at_ms) return;

  const rate = (name) => Math.max(0, stats[name] - before[name]) * 1000 / (previous.at - before.at);
  const now = Object.fromEntries(['hits', 'writes', 'evictions', 'expirations'].map((name) => [name, rate(name)]));
  now.reads = now.hits + rate('misses');
  now.hitRate = now.reads ? now.hits / now.reads : null;
  if (rates.push(now) > POINTS + 1) rates.shift();
  chart('#hit-rate', ['hitRate'], now.reads ? percent(now.hits, now.reads) : '–', 1);
  chart('#operations', ['reads', 'writes'], count(now.reads + now.writes));
  chart('#evictions', ['evictions', 'expirations'], count(now.evictions));
}

// The store as a whole

let isWritable = false;

async function showStats() {
  const { store, release, is_writable } = await ask('stats');
  isWritable = is_writable;
  document.title = `${store.name} · Larder`;
  $('#name').textContent = store.name;
  $('#about').textContent = [store.path, `owned by ${store.owner}`, release && `release ${release}`].filter(Boolean).join(' · ');
  $('#mode').textContent = isWritable ? 'Writable' : 'Read-only';
  drawCharts(store);

  const parts = [
    ['Cache', store.entry_bytes],
    ['Images', store.image_bytes],
    ['Lists', store.kept_bytes - store.structure_bytes],
    ['Structures', store.structure_bytes],
    ['Sessions', store.session_bytes],
  ];
  parts.push(['Index and overhead', store.used - parts.reduce((sum, [, size]) => sum + size, 0)], ['Free', store.available]);
  fill('#memory', parts.map(([name, size]) => [name, bar(size, store.size), bytes(Math.max(0, size))]));
  $('#memory footer').textContent = `${bytes(store.used)} used of ${bytes(store.size)} · ${count(store.entries)} cache entries`;
}

function showUsage(usage) {
  const amount = ({ bytes: size }) => [...usage.is_sample ? [] : [bytes(size)], percent(size, usage.bytes)];
  const row = (prefix) => [prefix.text || '(none)', bar(prefix.bytes, usage.bytes), ...amount(prefix)];
  fill('#prefixes', usage.prefixes.map(row));
  if (usage.keys === 0 && previous?.entries > 0) return 'The entries have expired, or belong to another --release.';
  return `${usage.is_sample ? 'A sample of' : 'All'} ${count(usage.keys)} keys`;
}

async function showSurvey() {
  const { usage, processes } = await ask('survey');
  $('#prefixes footer').textContent = usage ? showUsage(usage) : 'The keys are on the remote server.';
  fill('#processes', processes.map(({ pid, command, user }) => [pid, command, user]), ['PID', 'Command', 'User']);
  const attached = Math.max(processes.length, previous?.processes ?? 0);
  const unseen = attached > processes.length ? `; ${attached - processes.length} cannot be seen from here` : '';
  $('#processes footer').textContent = `${attached} attached${unseen}`;
}

// Keys and lists

/** Runs `work`, and shows what it answers, or its error, at the foot of a section. */
async function report(section, work) {
  const status = $(`${section} [role=status]`);
  try {
    Object.assign(status, { textContent: await work() ?? status.textContent, className: '' });
  } catch (error) {
    Object.assign(status, { textContent: error.message, className: 'error' });
  }
}

function offerNext(section, hasMore, show) {
  Object.assign($(`${section} .next`), { hidden: !hasMore, onclick: show });
  $(`${section} .scroll`).scrollTop = 0;
}

const showValue = (of, { key, text }) => report('#keys', async () => {
  $('#value').hidden = true;
  $('#value pre').textContent = (await ask({ value: { of, key } })).text;
  $('#value h3').textContent = text;
  $('#value').hidden = false;
  $('#delete').hidden = !isWritable || of !== 'cache';
  $('#delete').onclick = () => report('#keys', async () => {
    await ask({ delete: { key } });
    $('#value').hidden = true;
    await showKeys();
  });
});

const showKeys = (after = null) => report('#keys', async () => {
  const of = $('#keys select').value;
  const page = await ask({ keys: { of, containing: $('#keys input').value, after } });
  const link = (key) => element('button', [key.text || '(empty)'], { onclick: () => showValue(of, key) });
  fill('#keys', page.keys.map((key) => [link(key), ...key.cells]), ['Key', of === 'cache' ? 'Size' : 'Type', 'Expires']);
  offerNext('#keys', page.has_more, () => showKeys(page.keys.at(-1).key));
  const among = page.stopped_after ? ` among the first ${count(page.stopped_after)}` : '';
  return `${count(page.matches)} ${page.matches === 1 ? 'key' : 'keys'}${among}`;
});

async function refreshLists(choice) {
  const lists = await ask('lists');
  choice.replaceChildren(...lists.map((list) => {
    const value = JSON.stringify(list.name);
    return new Option(`${list.text} (${count(list.records)})`, value, false, value === choice.value);
  }));
}

const showRecords = (offset = 0) => report('#query', async () => {
  const { list, criteria, order } = $('#query form').elements;
  fill('#query', []);
  offerNext('#query', false);
  if (offset === 0) await refreshLists(list);
  if (!list.value) return 'The store has no lists.';
  const lines = criteria.value.split('\n').filter((line) => line.trim());
  const answer = await ask({ query: { list: JSON.parse(list.value), criteria: lines, order: order.value, offset } });

  // A JavaScript number would round an id of 64 bits.
  const isLong = (value) => typeof value === 'number' && Math.abs(value) >= 2 ** 53;
  const exact = (_, value, context) => (context && isLong(value) ? JSON.rawJSON(context.source) : value);
  const [rows, total] = JSON.parse(answer.page, exact);
  const isMap = (row) => row !== null && Object.getPrototypeOf(row) === Object.prototype;
  const records = rows.map((row) => new Map(isMap(row) ? Object.entries(row) : [['value', row]]));
  const fields = [...new Set(records.flatMap((record) => [...record.keys()]))].slice(0, 100);
  const cell = (value) => (typeof value === 'string' ? value : JSON.stringify(value) ?? '').slice(0, 300);
  fill('#query', records.map((record) => fields.map((field) => cell(record.get(field)))), fields);
  offerNext('#query', offset + rows.length < total, () => showRecords(offset + answer.rows_on_a_page));
  return rows.length ? `${count(offset + 1)} to ${count(offset + rows.length)} of ${count(total)}` : 'No record matches.';
});

for (const [section, show] of [['#keys', showKeys], ['#query', showRecords]]) {
  $(`${section} form`).onsubmit = (event) => {
    event.preventDefault();
    show();
  };
  $(`${section} select`).onchange = () => show();
}
// A restarted dashboard has a new token, and pasting its address changes only the fragment.
addEventListener('hashchange', () => location.reload());

async function repeat(show, pauseMs) {
  try {
    await show();
    $('#trouble').textContent = '';
  } catch (error) {
    $('#trouble').textContent = error.message;
  }
  setTimeout(repeat, pauseMs, show, pauseMs);
}

await repeat(showStats, 1000);
await repeat(showSurvey, 10000);
showKeys();
showRecords();
