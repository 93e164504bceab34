// Listing the mistakes. Users' text only ever reaches the page as textContent.

const PAGE_LENGTH = 12;

function confirmation(mistake) {
  if (!mistake.confirmed) return "";
  const { by, note } = mistake.confirmed;
  const names = by.length ? ` by ${new Intl.ListFormat("en-GB").format(by)}` : "";
  return `Confirmed${names}: the label ${mistake.mistake === "miss" ? "applies" : "does not apply"}. ${note}`;
}

function startWorkbench(bench, { mistakes, guidelines }) {
  const part = (selector) => bench.querySelector(selector);
  const list = part("ol");
  const filters = new Filters(part("form"), mistakes, filter);
  const whole = (number) => number.toLocaleString("en-US");
  let matching = [];

  function filter() {
    const words = filters.inWords();
    matching = mistakes.filter((mistake) => filters.matches(mistake));
    part("#filtered-by").textContent = words && `. Filtered by: ${words}.`;
    part("#clear-filters").hidden = !words;
    const labels = new Set(matching.map((mistake) => mistake.name));
    const guideline = labels.size === 1 && new Map(guidelines).get(matching[0].name);
    part("#guideline").hidden = !guideline;
    part("#guideline span").textContent = guideline || "";
    list.replaceChildren();
    showMore(PAGE_LENGTH);
  }

  function showMore(length = 4 * PAGE_LENGTH) {
    list.append(...matching.slice(list.children.length, list.children.length + length).map(row));
    part("#show-more").hidden = list.children.length === matching.length;
    part("#matches").textContent = matching.length
      ? `Showing ${whole(list.children.length)} of ${whole(matching.length)}`
      : "No mistake on this page matches";
  }

  function row(mistake) {
    const item = part("template").content.firstElementChild.cloneNode(true);
    const shown = {
      ...mistake,
      title: mistake.title || mistake.id,
      slices: mistake.slices.join(" · "),
      new: mistake.new ? "New since the baseline" : "",
      confirmed: confirmation(mistake),
    };
    for (const output of item.querySelectorAll("[data-shows]")) output.textContent = shown[output.dataset.shows];
    if (mistake.linked) item.querySelector(".title").href = mistake.link;
    const card = item.querySelector(".to-card");
    const query = new URLSearchParams({ item: mistake.id, label: mistake.label });
    card?.setAttribute("href", `${card.getAttribute("href").split("?")[0]}?${query}`);
    return item;
  }

  part("#show-more").addEventListener("click", () => showMore());
  filter();
  // Another page leads to a pattern's mistakes by the id of its link here.
  const link = document.getElementById(location.hash.slice(1));
  if (link?.dataset.pattern) link.click();
}

const workbench = document.getElementById("workbench");
if (workbench) startWorkbench(workbench, JSON.parse(document.getElementById("mistakes-data").textContent));
