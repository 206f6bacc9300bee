// What the reviewer has done, and how it is kept: in the browser's storage, and in the corrections file.

// A task's work is its `edit`, and the steps to `undo` and `redo`. An edit has an entry for each checked passage:
// its new text, or true if it was accepted as it stood. A step holds the entries to put back, with null for none.
const work = new Map();
const workOn = (task) => work.get(task) ?? { edit: {}, undo: [], redo: [] };

const original = (passage) => passage.pieces.map((piece) => (Array.isArray(piece) ? piece[0] : piece)).join("");
const given = (passage) => passage.final ?? original(passage);
const isEdited = (task, at) => typeof work.get(task)?.edit[at] === "string";
const passageText = (task, at) => (isEdited(task, at) ? work.get(task).edit[at] : given(task.passages[at]));
const isFinal = (task, at) => Boolean(task.corrected || "final" in task.passages[at] || at in workOn(task).edit);
const isChecked = (task) => task.passages.every((_, at) => isFinal(task, at));
const isBegun = (task) => task.passages.some((_, at) => isFinal(task, at));

// It returns the step that leads back.
function applyStep(edit, step) {
  const back = {};
  for (const [at, entry] of Object.entries(step)) {
    back[at] = edit[at] ?? null;
    if (entry === null) delete edit[at];
    else edit[at] = entry;
  }
  return back;
}

// Check passages, given their `texts` by place. If it `goesOn`, as typing does, it is part of the last step.
function check(task, texts, goesOn = false) {
  const own = workOn(task);
  const entries = Object.entries(texts).map(([at, text]) => [at, text === given(task.passages[at]) || text]);
  const changes = entries.filter(([at, entry]) => entry !== own.edit[at]);
  if (!changes.length) return false;
  keepUndoneTyping(task, own);
  const back = applyStep(own.edit, Object.fromEntries(changes));
  if (!goesOn) own.undo.push(back);
  save(task, own);
  return true;
}

// A new step ends Redo. If that would lose typed words, Undo leads back through them instead.
function keepUndoneTyping(task, { edit, undo, redo }) {
  const isTyped = ([at, entry]) => typeof entry === "string" && !task.passages[at].answers.includes(entry);
  const steps = redo.splice(0).reverse();
  if (!steps.flatMap(Object.entries).some(isTyped)) return;
  const backs = steps.map((step) => applyStep(edit, step));
  undo.push(...backs, applyStep(edit, Object.assign({}, ...backs.reverse())));
}

// `from` is "undo" or "redo". It returns the passages that changed.
function retrace(task, from) {
  const own = workOn(task);
  const step = own[from].pop();
  if (!step) return [];
  own[from === "undo" ? "redo" : "undo"].push(applyStep(own.edit, step));
  save(task, own);
  return Object.keys(step).map(Number);
}

// Storage has one entry a task, so that two tabs don't overwrite each other's work. Each report that was made at
// this address has one more: its corrections file while that awaits a download, which a later report then offers.

const PREFIX = `crowdtext:${report.key}:`;
const AT_THIS_ADDRESS = `crowdtext-page:${location.pathname}:`;
const PENDING = AT_THIS_ADDRESS + report.key;
const storedKeys = (prefix) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));
const earlierKeys = () => storedKeys(AT_THIS_ADDRESS).filter((key) => key !== PENDING && localStorage.getItem(key));
let isAtRisk = false;

function storing(action) {
  try {
    action();
    return true;
  } catch {
    byId("unsaved").hidden = false;
    return false;
  }
}

function load(key) {
  const [task, stored] = [tasks[Number(key.slice(PREFIX.length))], localStorage.getItem(key)];
  if (stored) work.set(task, JSON.parse(stored));
  else work.delete(task);
  return task;
}

function save(task, own) {
  work.set(task, own);
  const isStored = storing(() => {
    localStorage.setItem(PREFIX + task.rank, JSON.stringify(own));
    // The file is too large to write at each key, so leaving the page brings it up to date.
    if (!localStorage.getItem(PENDING)) localStorage.setItem(PENDING, correctionsFile());
  });
  isAtRisk ||= !isStored;
  showProgress();
}

function updatePending() {
  if (localStorage.getItem(PENDING)) localStorage.setItem(PENDING, tasks.some(isBegun) ? correctionsFile() : "");
}

function clearWork() {
  work.clear();
  isAtRisk = false;
  storing(() => {
    const reports = storedKeys(AT_THIS_ADDRESS).map((key) => `crowdtext:${key.slice(AT_THIS_ADDRESS.length)}:`);
    for (const key of [PREFIX, ...reports, AT_THIS_ADDRESS].flatMap(storedKeys)) localStorage.removeItem(key);
  });
}

// The corrections file. The apostrophe keeps a spreadsheet from running a text, and crowdtext removes it.

const FORMULA = /^'*(?![+-]\p{Nd}+\n?$)[=+\-@]/u;
const cell = (text) => `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;

function fullText(task) {
  const pieces = task.passages.flatMap(({ gap }, at) => (passageText(task, at) ? [passageText(task, at), gap] : []));
  return pieces.slice(0, -1).join("") + (pieces.length ? task.passages.at(-1).gap : "");
}

function rowsOf(task) {
  if (isChecked(task)) return [[task.id, fullText(task), "", "yes", ""]];
  return task.passages.map((passage, at) => [
    task.id,
    passageText(task, at),
    `${at + 1} of ${task.passages.length}`,
    isFinal(task, at) ? "yes" : "no",
    original(passage),
  ]);
}

// Whole texts alone need no more than version 1, which other programs read too.
function correctionsFile() {
  const begun = tasks.filter(isBegun);
  const rows = begun.flatMap(rowsOf).map((row) => row.map(cell));
  const lines = begun.every(isChecked)
    ? ["task,text", ...rows.map((row) => row.slice(0, 2).join(","))]
    : ["task,text,passage,checked,merged,corrections_version", ...rows.map((row) => [...row, 2].join(","))];
  return `${lines.join("\r\n")}\r\n`;
}

function offer(file, name) {
  // Without the byte order mark, Excel misreads UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", file], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function download() {
  if (!tasks.some(isBegun)) return;
  offer(correctionsFile(), "corrections.csv");
  isAtRisk = false;
  storing(() => localStorage.setItem(PENDING, ""));
}

function downloadEarlier() {
  for (const key of earlierKeys().slice(0, 1)) {
    offer(localStorage.getItem(key), "earlier-corrections.csv");
    localStorage.setItem(key, "");
  }
  showEarlier();
}
