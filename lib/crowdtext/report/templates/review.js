"use strict";
// The review page. Users' text reaches the document only as text nodes and values, never as markup.

const report = JSON.parse(document.getElementById("review-data").textContent);
const { tasks, workers } = report; // Tasks come ranked by expected wrong words.
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const TASKS_ON_A_PAGE = 20;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const button = (label, className, onclick) => element("button", { type: "button", className, onclick }, label);

// Edits. A checked task has an object of its changed passages, which is empty if it was accepted as it stood.

const PREFIX = `crowdtext:${report.key}:`;
const edits = new Map();
const undone = new Map();
let isAtRisk = false;

function loadEdits() {
  edits.clear();
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
    edits.set(tasks[Number(key.slice(PREFIX.length))], JSON.parse(localStorage.getItem(key)));
  }
}

// One entry a task, so that two tabs don't overwrite each other's work.
function setEdit(task, edit) {
  if (edit) edits.set(task, edit);
  else edits.delete(task);
  try {
    if (edit) localStorage.setItem(PREFIX + task.rank, JSON.stringify(edit));
    else localStorage.removeItem(PREFIX + task.rank);
  } catch {
    isAtRisk = true;
    byId("unsaved").hidden = false;
  }
  showProgress();
}

const isChecked = (task) => task.corrected || edits.has(task);
const original = (passage) => passage.pieces.map((piece) => (Array.isArray(piece) ? piece[0] : piece)).join("");
const passageText = (task, at) => edits.get(task)?.[at] ?? original(task.passages[at]);
const isUncertain = (passage) => passage.pieces.some(Array.isArray);

function fullText(task) {
  const texts = task.passages.map((_, at) => passageText(task, at));
  return texts.map((text, at) => text && text + task.passages[at].gap).join("");
}

function setPassage(task, at, text) {
  const edit = { ...edits.get(task), [at]: text };
  if (text === original(task.passages[at])) delete edit[at];
  setEdit(task, edit);
}

// The corrections file. The apostrophe keeps a spreadsheet from running a text, and crowdtext removes it.

const FORMULA = /^'*(?![+-]\p{Nd}+\n?$)[=+\-@]/u;
const cell = (text) => `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;

function download() {
  const lines = ["task,text", ...tasks.filter(isChecked).map((task) => `${cell(task.id)},${cell(fullText(task))}`)];
  // Without the byte order mark, Excel misreads UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  element("a", { href, download: "corrections.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  isAtRisk = false;
}

// Comparing an answer with a text, word by word.

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const WORD = new RegExp(`([${UNSPACED}]\\p{M}*|[^\\s${UNSPACED}]+)`, "u");
const MOST_COMPARISONS = 1e6;
const keyOf = (word) => word.toLowerCase().replace(/['’]|(?<![\p{P}\d])\p{P}+(?![\p{P}\d])|\p{P}+$/gu, "");
const keysOf = (text) => text.split(WORD).filter((_, at) => at % 2).map(keyOf);

// For each of the `own` words, its place among the `other` ones in a longest common subsequence, or -1.
function matches(own, other) {
  if (own.length * other.length > MOST_COMPARISONS) {
    const places = new Map(other.map((key, at) => [key, at]));
    return own.map((key) => places.get(key) ?? -1);
  }
  const width = other.length + 1;
  const longest = new Uint16Array((own.length + 1) * width);
  for (let i = own.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      const at = i * width + j;
      longest[at] = own[i] === other[j] ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  const places = own.map(() => -1);
  for (let i = 0, j = 0; i < own.length && j < other.length; ) {
    if (own[i] === other[j]) places[i++] = j++;
    else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1]) i++;
    else j++;
  }
  return places;
}

// The answer, with the words that the text lacks underlined, and a mark where it skips some of the text's.
function compared(answer, text) {
  const parts = answer.split(WORD);
  const [own, other] = [keysOf(answer), keysOf(text).filter(Boolean)];
  const places = matches(own, other);
  const shown = element("span", { className: "text", dir: "auto" }, parts[0]);
  const skip = () => shown.append(element("span", { className: "skip", title: "Words are missing here" }));
  let [next, differs] = [0, false];
  own.forEach((key, at) => {
    if (places[at] > next && !differs) skip();
    if (key) differs = places[at] < 0;
    if (places[at] >= 0) next = places[at] + 1;
    const word = parts[2 * at + 1];
    shown.append(key && differs ? element("u", {}, word) : word, parts[2 * at + 2]);
  });
  if (answer.trim() && next < other.length && !differs) skip();
  return shown;
}

// From 0 to 1: how far a worker's answer is from the true text or, if there is none, from the task's.
function distance(task, worker) {
  const voter = task.workers.indexOf(worker);
  const pairs = task.passages.map((passage, at) => [passage.answers[voter], passageText(task, at)]);
  if ("truth" in task && !isChecked(task) && pairs.length === 1) pairs[0][1] = task.truth;
  let [same, all] = [0, 0];
  for (const [own, other] of pairs.map((pair) => pair.map((text) => keysOf(text).filter(Boolean)))) {
    same += matches(own, other).filter((place) => place >= 0).length;
    all += Math.max(own.length, other.length);
  }
  return all && 1 - Math.min(1, same / all);
}

// One task's card. A long task has several passages, of which one is open.

let player = null;

class Card {
  constructor(task) {
    this.task = task;
    this.isLong = task.passages.length > 1;
    this.open = Math.max(0, task.passages.findIndex(isUncertain));
    this.status = element("span", { className: "status" });
    this.undoButton = button("Undo", "undo", () => this.undo());
    this.playButton = task.audio && button("▶ Play", "play", () => this.play());
    if (task.audio) this.playButton.title = task.audio;
    this.passages = task.passages.map(() => element("div", { className: "passage" }));
    const facts = `${task.errors.toFixed(1)} expected wrong words · confidence ${task.confidence.toFixed(2)}`;
    this.node = element(
      "article",
      { className: "task", tabIndex: 0, onkeydown: (event) => this.onKey(event) },
      element(
        "header",
        {},
        element("h3", {}, task.name ?? task.id),
        task.field && element("span", { className: "field" }, task.field),
        this.status,
        !task.corrected && element("span", { className: "facts" }, facts),
      ),
      element("div", { className: this.isLong ? "passages long" : "passages" }, ...this.passages),
      "truth" in task &&
        element("p", { className: "truth" }, element("b", {}, "True text "), element("bdi", { className: "text" }, task.truth)),
      element(
        "footer",
        {},
        button("Accept", "accept primary", () => this.accept()),
        button("Edit", "edit", () => this.edit()),
        this.playButton,
        this.isLong && button("Next uncertain passage", "onward", () => this.step(1)),
        this.undoButton,
      ),
    );
    this.drawAll();
  }

  drawAll() {
    this.passages.forEach((_, at) => this.draw(at));
    this.showStatus();
  }

  showStatus() {
    const edit = edits.get(this.task);
    const isChanged = edit && Object.keys(edit).length > 0;
    this.status.textContent = isChanged ? "Edited" : this.task.corrected ? "Corrected" : edit ? "Accepted" : "";
    this.node.classList.toggle("checked", Boolean(isChecked(this.task)));
    this.undoButton.hidden = !edit && !undone.has(this.task);
    this.undoButton.textContent = edit ? "Undo" : "Redo";
  }

  draw(at) {
    const { task } = this;
    const text = passageText(task, at);
    const merged = element("p", { className: "merged text", dir: "auto" });
    for (const piece of edits.get(task)?.[at] === undefined ? task.passages[at].pieces : [text]) {
      if (!Array.isArray(piece)) merged.append(piece);
      else {
        const mark = element("mark", { title: `confidence ${piece[1].toFixed(2)}` }, piece[0]);
        mark.style.setProperty("--doubt", 1 - piece[1]);
        merged.append(mark);
      }
    }
    merged.onclick = () => {
      if (!getSelection().isCollapsed) return;
      if (at === this.open) this.edit(caretIn(merged));
      else this.openPassage(at);
    };
    this.passages[at].classList.toggle("open", at === this.open);
    this.passages[at].replaceChildren(merged, ...(at === this.open ? [this.answers(at, text)] : []));
  }

  answers(at, text) {
    const list = element("ol", { className: "answers" });
    this.task.passages[at].answers.forEach((answer, voter) => {
      const worker = this.task.workers[voter];
      const pick = button(String(voter + 1), "pick", () => this.pick(voter));
      pick.title = pick.ariaLabel = `Use answer ${voter + 1}`;
      const name = element("span", { className: "worker" }, workers[worker]);
      const className = worker === chosenWorker() ? "chosen" : "";
      list.append(element("li", { className }, pick, name, compared(answer, text)));
    });
    return list;
  }

  openPassage(at) {
    const before = this.open;
    this.node.focus({ preventScroll: true });
    this.open = at;
    this.draw(before);
    this.draw(at);
    this.passages[at].scrollIntoView({ block: "nearest" });
  }

  step(direction) {
    const { passages } = this.task;
    let at = this.open + direction;
    while (passages[at] && !isUncertain(passages[at])) at += direction;
    this.openPassage(passages[at] ? at : this.open);
  }

  pick(voter) {
    const answer = this.task.passages[this.open].answers[voter];
    if (answer === undefined) return;
    setPassage(this.task, this.open, answer);
    this.openPassage(this.open);
    this.showStatus();
  }

  edit(caret) {
    const [at, passage] = [this.open, this.passages[this.open]];
    if (passage.firstChild.matches("textarea")) return passage.firstChild.focus();
    const editor = element("textarea", { value: passageText(this.task, at), dir: "auto", rows: 1, ariaLabel: "Text" });
    editor.spellcheck = false; // Some browsers send the text away to check it.
    const fit = () => {
      editor.style.height = "auto";
      editor.style.height = `${editor.scrollHeight + 2}px`;
    };
    editor.oninput = () => {
      setPassage(this.task, at, editor.value);
      this.showStatus();
      fit();
    };
    passage.firstChild.replaceWith(editor);
    fit();
    editor.focus();
    editor.selectionStart = editor.selectionEnd = caret ?? editor.value.length;
  }

  accept() {
    setEdit(this.task, edits.get(this.task) ?? {});
    this.node.focus({ preventScroll: true });
    this.draw(this.open);
    this.showStatus();
    goTo(shown.indexOf(this.task) + 1);
  }

  undo() {
    const edit = edits.get(this.task);
    setEdit(this.task, edit ? undefined : undone.get(this.task));
    if (edit) undone.set(this.task, edit);
    this.node.focus({ preventScroll: true });
    this.drawAll();
  }

  // The audio element is made only now, so that nothing is fetched before.
  play() {
    if (!this.task.audio) return;
    if (!this.audio) {
      const audio = (this.audio = element("audio", { controls: true, src: this.task.audio }));
      const where = /^https?:/i.test(this.task.audio) ? "" : " It is looked for from this page's folder.";
      audio.onerror = () => audio.replaceWith(element("p", { className: "warning" }, `Can't play ${this.task.audio}.${where}`));
      audio.onplay = () => {
        if (player !== audio) player?.pause();
        player = audio;
      };
      this.node.focus({ preventScroll: true });
      this.playButton.remove();
      this.node.querySelector("header").after(audio);
    }
    if (this.audio.paused) this.audio.play().catch(() => {}); // onerror says why.
    else this.audio.pause();
  }

  onKey(event) {
    if (event.isComposing || event.altKey) return;
    const { key, target } = event;
    let action;
    if (target.matches("textarea")) {
      if (key === "Escape") action = () => this.openPassage(this.open);
      if (key === "Enter" && !event.shiftKey) action = () => (this.isLong ? this.step(1) : this.accept());
    } else if (!event.ctrlKey && !event.metaKey && (target === this.node || key !== "Enter")) {
      const place = shown.indexOf(this.task);
      action = {
        Enter: () => event.repeat || this.accept(), // A held key would accept unread texts.
        j: () => goTo(place + 1),
        k: () => goTo(place - 1),
        n: () => this.step(1),
        b: () => this.step(-1),
        e: () => this.edit(),
        p: () => this.play(),
        u: () => this.undo(),
      }[key];
      if (/^[1-9]$/.test(key)) action = () => this.pick(key - 1);
    }
    if (!action) return;
    event.preventDefault();
    action();
  }
}

// Where in a paragraph's text the user has just clicked.
function caretIn(paragraph) {
  const { anchorNode, anchorOffset } = getSelection();
  if (!paragraph.contains(anchorNode)) return undefined;
  const before = new Range();
  before.setStart(paragraph, 0);
  before.setEnd(anchorNode, anchorOffset);
  return before.toString().length;
}

// The list: searched, filtered, and drawn a page at a time.

let shown = tasks;
let first = 0;
let cards = [];

const chosenWorker = () => (byId("worker").value === "" ? undefined : Number(byId("worker").value));
const folded = (text) => text.normalize("NFC").toLowerCase();
const searchTerms = () => folded(byId("search").value).split(/\s+/).filter(Boolean);

function isFound(task, terms) {
  task.searched ??= folded(
    [task.id, ...task.passages.flatMap((passage) => [original(passage), ...passage.answers])].join("\n"),
  );
  const edited = folded(Object.values(edits.get(task) ?? {}).join("\n"));
  return terms.every((term) => task.searched.includes(term) || edited.includes(term));
}

function filter() {
  const [terms, worker] = [searchTerms(), chosenWorker()];
  const isWanted = {
    all: () => true,
    unsure: (task) => task.queued && !isChecked(task),
    unchecked: (task) => !isChecked(task),
    checked: isChecked,
  }[byId("show").value];
  shown = tasks.filter(
    (task) => isWanted(task) && (worker === undefined || task.workers.includes(worker)) && (!terms.length || isFound(task, terms)),
  );
  if (worker !== undefined) {
    const distances = new Map(shown.map((task) => [task, distance(task, worker)]));
    shown.sort((one, other) => distances.get(other) - distances.get(one));
  }
  const id = terms.join(" ");
  const hasId = (task) => folded(task.name ?? task.id) === id;
  if (id) shown.sort((one, other) => hasId(other) - hasId(one));
  showPage(0);
}

function showPage(start) {
  const terms = searchTerms();
  first = start;
  cards = shown.slice(first, first + TASKS_ON_A_PAGE).map((task) => new Card(task));
  byId("tasks").replaceChildren(...cards.map((card) => card.node));
  for (const card of cards.filter((each) => each.isLong)) {
    const holds = (_, at) => terms.every((term) => folded(passageText(card.task, at)).includes(term));
    const [before, found] = [card.open, terms.length ? card.task.passages.findIndex(holds) : -1];
    if (found >= 0) card.open = found;
    [before, card.open].forEach((at) => card.draw(at));
    card.passages[0].parentNode.scrollTop = card.passages[card.open].offsetTop;
  }
  const order =
    chosenWorker() === undefined ? "the most expected wrong words" : `where ${workers[chosenWorker()]} differs most`;
  byId("found").textContent = shown.length
    ? `${count(first + 1)}–${count(first + cards.length)} of ${count(shown.length)}, starting with ${order}`
    : "No task fits this search.";
  byId("pages").hidden = shown.length <= TASKS_ON_A_PAGE;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + cards.length >= shown.length;
}

function goTo(place) {
  if (!shown[place]) return;
  if (!cards[place - first]) showPage(place - (place % TASKS_ON_A_PAGE));
  const { node } = cards[place - first];
  node.focus({ preventScroll: true });
  node.scrollIntoView({ block: "start" });
}

function showProgress() {
  const checked = tasks.filter(isChecked).length;
  byId("progress").textContent = `${count(checked)} of ${count(tasks.length)} checked`;
  byId("download").disabled = checked === 0;
}

tasks.forEach((task, rank) => (task.rank = rank));
try {
  loadEdits();
} catch {
  byId("unsaved").hidden = false;
}
workers.forEach((name, at) => name && byId("worker").add(new Option(name, at)));
byId("search").oninput = byId("worker").onchange = byId("show").onchange = filter;
byId("search").onkeydown = (event) => event.key === "Enter" && !event.isComposing && goTo(first);
byId("previous").onclick = () => goTo(first - TASKS_ON_A_PAGE);
byId("next").onclick = () => goTo(first + TASKS_ON_A_PAGE);
byId("download").onclick = download;
byId("workers").onclick = ({ target }) => {
  const worker = target.closest("[data-worker]")?.dataset.worker;
  if (!worker) return;
  [byId("worker").value, byId("search").value, byId("show").value] = [worker, "", "all"];
  filter();
  cards[0]?.node.focus({ preventScroll: true });
  byId("queue").scrollIntoView();
};
addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select, textarea")) return;
  if (event.key === "j") goTo(first + Math.max(0, cards.findIndex((card) => !isChecked(card.task))));
  else if (event.key === "/") byId("search").focus();
  else return;
  event.preventDefault();
});
addEventListener("storage", ({ key, newValue }) => {
  if (!key?.startsWith(PREFIX)) return;
  const task = tasks[Number(key.slice(PREFIX.length))];
  if (newValue) edits.set(task, JSON.parse(newValue));
  else edits.delete(task);
  cards.find((card) => card.task === task)?.drawAll();
  showProgress();
});
addEventListener("beforeunload", (event) => isAtRisk && event.preventDefault());
showProgress();
filter();
