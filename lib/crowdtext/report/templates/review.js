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

{% include "edits.js" %}


{% include "comparing.js" %}


{% include "card.js" %}


{% include "list.js" %}


{% include "input.js" %}


tasks.forEach((task, rank) => (task.rank = rank));
storing(() => storedKeys(PREFIX).forEach(load));
workers.forEach((name, at) => name && byId("worker").add(new Option(name, at)));
byId("search").oninput = byId("worker").onchange = byId("show").onchange = filter;
byId("previous").onclick = () => goTo(first - TASKS_ON_A_PAGE);
byId("next").onclick = () => goTo(first + TASKS_ON_A_PAGE);
byId("download").onclick = download;
byId("download-earlier").onclick = downloadEarlier;
byId("clear").onclick = () => {
  if (!confirm("Clear the edits that this browser has saved for this page? Any that you have not downloaded are lost.")) return;
  clearWork();
  showAll();
};
byId("workers").onclick = ({ target }) => {
  const worker = target.closest("[data-worker]")?.dataset.worker;
  if (!worker) return;
  [byId("worker").value, byId("search").value, byId("show").value] = [worker, "", "all"];
  filter();
  cards[0]?.node.focus({ preventScroll: true });
  byId("queue").scrollIntoView();
};
addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(PREFIX)) return;
  const task = load(key);
  cards.find((card) => card.task === task)?.drawAll();
  showProgress();
});
for (const leaving of ["visibilitychange", "pagehide"]) addEventListener(leaving, () => storing(updatePending));
addEventListener("beforeunload", (event) => isAtRisk && event.preventDefault());
showAll();

function showAll() {
  showProgress();
  showEarlier();
  filter();
}
