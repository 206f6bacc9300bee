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
