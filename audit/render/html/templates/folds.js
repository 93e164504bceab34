// Parts are folded here, so that a page without a script shows them. They open when a link leads to them.

const folds = [...document.querySelectorAll("details")];

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  const own = target?.querySelector(":scope > .fold");
  for (const part of folds) if (part === own || part.contains(target)) part.open = true;
  return target;
}

const openFolds = view.get("folds");
folds.forEach((part, at) => {
  part.open = openFolds?.[at] ?? (part.open && !part.hasAttribute("data-folded"));
});
addEventListener("pagehide", () => view.set("folds", folds.map((part) => part.open)));
addEventListener("click", (event) => unfold(event.target.closest("a[href^='#']")?.hash ?? ""));
addEventListener("hashchange", () => unfold(location.hash)?.scrollIntoView());
if (performance.getEntriesByType("navigation")[0]?.type !== "reload") unfold(location.hash)?.scrollIntoView();
