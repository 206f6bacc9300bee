// Keys and clicks. Handlers are listeners, since an `onkeydown` that returns false swallows its key.

const REPEATING = ["j", "k", "n", "b"];
const TYPING = /^(?:.|Backspace|Delete|Enter|Escape|Dead|Process|Arrow\w+|Home|End)$/u;
let heldKey = null;
let firstClicked = null;

function editorAction(event) {
  const { key, target } = event;
  if (target !== editing.editor) {
    const isCopying = (event.ctrlKey || event.metaKey) && key === "c";
    const operates = target.matches("audio") ? !/^[\p{L}\p{N}]$/u.test(key) : target.matches("button, a") && [" ", "Enter"].includes(key);
    if (isCopying || operates || !TYPING.test(key)) return undefined;
    editing.editor.focus(); // The key then reaches it.
  }
  if (key === "Escape") return () => editing.openPassage(editing.open);
  return key === "Enter" && !event.shiftKey && (() => editing.accept());
}

function actionFor(event) {
  const { key, target } = event;
  if (target === byId("search")) return key === "Enter" && (() => goTo(first));
  if (target.matches("select")) return undefined;
  const card = cards.find(({ node }) => node.contains(target));
  if (card && card !== editing) editing?.stopEditing();
  if (editing) return editorAction(event);
  if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
  return (
    card?.actionFor(event) ||
    {
      j: () => goTo(first + Math.max(0, cards.findIndex(({ task }) => !isChecked(task)))),
      d: download,
      "/": () => byId("search").focus(),
    }[key]
  );
}

addEventListener("keydown", (event) => {
  // Held down, a key would accept unread texts, undo everything, or type itself into the editor that it opened.
  if (event.repeat && event.key === heldKey) return event.preventDefault();
  heldKey = null;
  // In Safari, only the code tells that this Enter ended a composition.
  const isComposing = event.isComposing || event.keyCode === 229;
  if (isComposing && event.target.matches("input, textarea")) return;
  const action = actionFor(event);
  if (!action) return;
  if (!REPEATING.includes(event.key)) heldKey = event.key;
  event.preventDefault();
  action();
});

// A double click's first half may move the page, and its second then falls on something unseen.
function isStray({ detail, target }) {
  const own = target.closest("button");
  return detail > 1 && Boolean(own || firstClicked) && !(own === firstClicked && own.matches(".undo, .redo, .onward"));
}

addEventListener("mousedown", (event) => {
  const own = event.target.closest("button");
  if (event.detail === 1) firstClicked = own;
  if (isStray(event) || (editing && own)) event.preventDefault(); // The focus stays where it is.
});
addEventListener("click", (event) => isStray(event) && event.stopPropagation(), { capture: true });
