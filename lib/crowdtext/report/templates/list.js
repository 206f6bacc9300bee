// The list: searched, filtered, and drawn a page at a time.

let shown = tasks;
let first = 0;
let cards = [];

const chosenWorker = () => (byId("worker").value === "" ? undefined : Number(byId("worker").value));
const folded = (text) => text.normalize("NFC").toLowerCase();
const searchTerms = () => folded(byId("search").value).split(/\s+/).filter(Boolean);

function isFound(task, terms) {
  task.searched ??= folded(
    [task.id, ...task.passages.flatMap((passage) => [given(passage), passage.speaker, ...passage.answers])].join("\n"),
  );
  const edited = folded(Object.values(workOn(task).edit).filter((entry) => entry !== true).join("\n"));
  return terms.every((term) => task.searched.includes(term) || edited.includes(term));
}

// 0 for the very id. Then come its file's name, a whole word or number of it, any part of it, and the texts alone.
function remoteness(task, query) {
  const id = task.name ?? task.id;
  const bare = (text) => folded(text).replace(/(?<!\d)0+(?=\d)/g, "");
  const path = bare(id.replace(/\.[a-z]\w{1,3}(?:[?#].*| \[\w+\])?$/i, ""));
  const words = (text) => ` ${text.match(/\p{N}+|\p{L}+/gu)?.join(" ")} `;
  return [
    id === query,
    folded(id) === folded(query),
    path.split(/[/\\]/).pop() === bare(query),
    words(path).endsWith(words(bare(query))),
    words(path).includes(words(bare(query))),
    folded(id).includes(folded(query)),
    true,
  ].indexOf(true);
}

function sortShown(rankOf) {
  const ranks = new Map(shown.map((task) => [task, rankOf(task)]));
  shown.sort((one, other) => ranks.get(one) - ranks.get(other));
}

function filter() {
  const [terms, worker] = [searchTerms(), chosenWorker()];
  const isWanted = {
    all: () => true,
    unsure: (task) => task.queued && !isChecked(task),
    departing: (task) => task.passages.some((passage) => isMarked(passage) && passage.pieces.some(isDeparture)),
    unchecked: (task) => !isChecked(task),
    checked: isBegun,
  }[byId("show").value];
  shown = tasks.filter(
    (task) => isWanted(task) && (worker === undefined || task.workers.includes(worker)) && (!terms.length || isFound(task, terms)),
  );
  if (worker !== undefined) sortShown((task) => -distance(task, worker));
  if (terms.length) sortShown((task) => remoteness(task, byId("search").value.trim()));
  showPage(0);
}

function showPage(start) {
  const terms = searchTerms();
  first = start;
  editing = null;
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
    ? `${count(first + 1)}–${count(first + cards.length)} of ${count(shown.length)}, starting with ${terms.length ? `ids that fit, then ${order}` : order}`
    : "No task fits this search.";
  byId("pages").hidden = shown.length <= TASKS_ON_A_PAGE;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + cards.length >= shown.length;
}

function goTo(place) {
  if (!shown[place]) return undefined;
  editing?.stopEditing();
  if (!cards[place - first]) showPage(place - (place % TASKS_ON_A_PAGE));
  const card = cards[place - first];
  card.node.focus({ preventScroll: true });
  card.node.scrollIntoView({ block: "start" });
  return card;
}

function showProgress() {
  const [checked, begun] = [tasks.filter(isChecked).length, tasks.filter(isBegun).length];
  const partly = begun > checked ? `, ${count(begun - checked)} in part` : "";
  byId("progress").textContent = `${count(checked)} of ${count(tasks.length)} checked${partly}`;
  byId("download").disabled = begun === 0;
}

const showEarlier = () => storing(() => (byId("earlier").hidden = !earlierKeys().length));
