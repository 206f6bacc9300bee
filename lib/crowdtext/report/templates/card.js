// One task's card. A long task has several passages, of which one is open.

let player = null;
let chosenFiles = [];
// The card whose editor is open. Until that closes, no key is a shortcut.
let editing = null;

const isMarked = (passage) => !("final" in passage) && passage.pieces.some(Array.isArray);
const isDeparture = (piece) => Array.isArray(piece) && piece.length === 3;
const awaits = (task, at) => isMarked(task.passages[at]) && !isFinal(task, at);

function marked(piece) {
  if (!Array.isArray(piece)) return piece;
  if (isDeparture(piece)) {
    const [text, reason, typed] = piece;
    const note = reason === "left out" ? `left out: ${typed}` : typed ? `most typed: ${typed}` : "most typed nothing";
    const departure = element("span", { className: "departure" }, text && element("span", {}, text));
    departure.dataset.note = note; // The style sheet shows it, so that it is no part of the text.
    return departure;
  }
  const mark = element("mark", { title: `confidence ${piece[1].toFixed(2)}` }, piece[0]);
  mark.style.setProperty("--strength", 0.85 - 0.65 * piece[1]);
  return mark;
}

class Card {
  constructor(task) {
    this.task = task;
    this.isLong = task.passages.length > 1;
    this.open = Math.max(0, task.passages.findIndex((_, at) => awaits(task, at)));
    this.status = element("span", { className: "status" });
    this.undoButton = button("Undo", "undo", () => this.retrace("undo"));
    this.redoButton = button("Redo", "redo", () => this.retrace("redo"));
    this.playButton = task.audio && button("▶ Play", "play", () => this.play());
    this.passages = task.passages.map(() => element("div", { className: "passage" }));
    const facts = `${task.errors.toFixed(1)} expected wrong words · confidence ${task.confidence.toFixed(2)}`;
    this.node = element(
      "article",
      { className: "task", tabIndex: 0 },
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
        button(this.isLong ? "Accept passage" : "Accept", "accept primary", () => this.accept()),
        button("Edit", "edit", () => this.edit()),
        this.playButton,
        this.isLong && button("Next uncertain passage", "onward", () => this.step(1)),
        this.isLong && button("Accept whole text", "whole", () => this.acceptWhole()),
        this.undoButton,
        this.redoButton,
      ),
    );
    this.drawAll();
  }

  drawAll() {
    this.passages.forEach((_, at) => this.draw(at));
    this.showStatus();
  }

  showStatus() {
    const { task } = this;
    const { edit, undo, redo } = workOn(task);
    const finals = task.passages.map((_, at) => isFinal(task, at));
    let status = "";
    if (!isChecked(task)) status = isBegun(task) ? `${finals.filter(Boolean).length} of ${finals.length} passages checked` : "";
    else if (Object.keys(edit).some((at) => isEdited(task, at))) status = "Edited";
    else status = task.corrected ? "Corrected" : "Accepted";
    this.status.textContent = status;
    this.node.classList.toggle("checked", isChecked(task));
    this.passages.forEach((passage, at) => passage.classList.toggle("final", finals[at]));
    this.undoButton.disabled = !undo.length;
    this.redoButton.disabled = !redo.length;
    this.undoButton.hidden = this.redoButton.hidden = !undo.length && !redo.length;
  }

  draw(at) {
    const { task } = this;
    const text = passageText(task, at);
    this.passages[at].classList.toggle("open", at === this.open);
    if (editing === this && at === this.open) {
      if (this.editor.value !== text) this.editor.value = text;
      return;
    }
    const pieces = isEdited(task, at) || "final" in task.passages[at] ? [text] : task.passages[at].pieces;
    const merged = element("p", { className: "merged text", dir: "auto" }, ...pieces.map(marked));
    merged.onclick = () => {
      if (!getSelection().isCollapsed) return;
      if (at === this.open) this.edit(caretIn(merged));
      else this.openPassage(at);
    };
    this.passages[at].replaceChildren(...this.heading(at), merged, ...(at === this.open ? [this.answers(at, text)] : []));
  }

  heading(at) {
    const { speaker, time } = this.task.passages[at];
    if (!speaker && !time) return [];
    const parts = [time && element("time", {}, time), speaker && element("bdi", { className: "speaker" }, speaker)];
    return [element("p", { className: "turn", onclick: () => this.openPassage(at) }, ...parts)];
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
    editing?.stopEditing();
    this.open = at;
    this.draw(before);
    this.draw(at);
    this.showStatus();
    this.passages[at].scrollIntoView({ block: "nearest" });
  }

  // To the next passage with a mark, in this task or another.
  step(direction) {
    const nextIn = ({ passages }, at) => {
      while (passages[at] && !isMarked(passages[at])) at += direction;
      return passages[at] ? at : undefined;
    };
    let place = shown.indexOf(this.task);
    let at = nextIn(this.task, this.open + direction);
    if (at !== undefined) return this.openPassage(at);
    while (at === undefined && shown[(place += direction)]) {
      at = nextIn(shown[place], direction > 0 ? 0 : shown[place].passages.length - 1);
    }
    if (at === undefined) this.openPassage(this.open);
    else goTo(place).openPassage(at);
  }

  pick(voter) {
    const answer = this.task.passages[this.open].answers[voter];
    if (answer === undefined) return;
    check(this.task, { [this.open]: answer });
    this.openPassage(this.open);
  }

  edit(caret) {
    if (editing === this) return this.editor.focus();
    editing?.stopEditing();
    const editor = element("textarea", { value: passageText(this.task, this.open), dir: "auto", rows: 1, ariaLabel: "Text" });
    editor.spellcheck = false; // Some browsers send the text away to check it.
    const fit = () => {
      editor.style.height = "auto";
      editor.style.height = `${editor.scrollHeight + 2}px`;
    };
    // One spell of typing is one step, unless another tab's work has come between.
    let typedInto;
    editor.oninput = () => {
      if (editing !== this || this.editor !== editor) return;
      const goesOn = typedInto === workOn(this.task);
      if (check(this.task, { [this.open]: editor.value }, goesOn)) typedInto = workOn(this.task);
      this.showStatus();
      fit();
    };
    [editing, this.editor] = [this, editor];
    this.passages[this.open].querySelector(".merged").replaceWith(editor);
    fit();
    editor.focus();
    editor.selectionStart = editor.selectionEnd = caret ?? editor.value.length;
  }

  stopEditing() {
    editing = null;
    this.draw(this.open);
  }

  accept() {
    const { task, open } = this;
    check(task, { [open]: passageText(task, open) });
    const next = task.passages.findIndex((_, at) => at > open && awaits(task, at));
    this.openPassage(next < 0 ? open : next);
    if (next < 0) goTo(shown.indexOf(task) + 1);
  }

  acceptWhole() {
    check(this.task, this.task.passages.map((_, at) => passageText(this.task, at)));
    this.openPassage(this.open);
    goTo(shown.indexOf(this.task) + 1);
  }

  // The passage that changed is opened, so that no change goes unseen.
  retrace(from) {
    const changed = retrace(this.task, from);
    this.openPassage(changed.length === 1 ? changed[0] : this.open);
    this.drawAll();
  }

  // The audio element is made only now, so that nothing is fetched before.
  play() {
    if (!this.task.audio) return;
    if (!this.audio) this.addPlayer();
    if (this.audio.paused) this.audio.play().catch(() => {}); // onerror says why.
    else this.audio.pause();
    (editing === this ? this.editor : this.node).focus({ preventScroll: true });
  }

  addPlayer() {
    const isLocal = !/^https?:/i.test(this.task.audio);
    const path = isLocal ? decodeURIComponent(this.task.audio) : this.task.audio.split(/[?#]/)[0];
    const file = isLocal && chosenFile(path);
    const audio = (this.audio = element("audio", { controls: true, src: file ? URL.createObjectURL(file) : this.task.audio }));
    audio.onerror = () => {
      const chooser = element("input", { type: "file", webkitdirectory: true });
      chooser.onchange = () => {
        chosenFiles = [...chooser.files];
        this.play();
      };
      const cure = isLocal && element("label", {}, " Choose the folder that holds the recordings: ", chooser);
      this.failure = element("p", { className: "warning" }, `Can't play ${path.split("/").pop()}.`, cure);
      audio.replaceWith(this.failure);
      this.audio = null;
      this.playButton.textContent = "▶ Play";
    };
    audio.onplay = audio.onpause = () => {
      this.playButton.textContent = audio.paused || audio.error ? "▶ Play" : "Pause";
      if (audio.paused) return;
      if (player !== audio) player?.pause();
      player = audio;
    };
    // The player's own buttons would swallow the space bar and Enter.
    audio.onfocus = () => editing === this && !audio.matches(":focus-visible") && this.editor.focus({ preventScroll: true });
    this.failure?.remove();
    this.node.append(audio);
  }

  actionFor({ key, shiftKey, target }) {
    if (key === "Enter") return target === this.node && (() => (shiftKey ? this.acceptWhole() : this.accept()));
    if (/^[1-9]$/.test(key)) return () => this.pick(key - 1);
    const place = shown.indexOf(this.task);
    return {
      j: () => goTo(place + 1),
      k: () => goTo(place - 1),
      n: () => this.step(1),
      b: () => this.step(-1),
      e: () => this.edit(),
      p: () => this.play(),
      u: () => this.retrace("undo"),
      r: () => this.retrace("redo"),
    }[key];
  }
}

// Of the chosen files, the one whose own path ends most like this one.
function chosenFile(path) {
  const names = path.split("/");
  const ends = names.map((_, at) => `/${names.slice(at).join("/")}`);
  return ends.map((end) => chosenFiles.find((file) => `/${file.webkitRelativePath}`.endsWith(end))).find(Boolean);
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
