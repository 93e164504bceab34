// Listing and answering the mistakes. Users' text only ever reaches the page as textContent.

const PAGE_LENGTH = 12;

function confirmation(mistake) {
  if (!mistake.confirmed) return "";
  const { by, note } = mistake.confirmed;
  const names = by.length ? ` by ${new Intl.ListFormat("en-GB").format(by)}` : "";
  return `Confirmed${names}: the label ${truthOf(mistake) === "yes" ? "applies" : "does not apply"}. ${note}`;
}

function stateOf(answers, mistake) {
  const [{ applies, sent, isPending }, lapsed] = [answers.get(mistake), answers.lapsed(mistake)];
  if (lapsed) return `You downloaded “${lapsed}” from another run’s page. This run does not count it.`;
  if (isPending) return !applies && sent?.applies ? "Taken back. Download again to withdraw it." : "Not downloaded yet.";
  if (answers.current(mistake)) return `${!applies && sent.applies ? "Withdrawn" : "Downloaded"}${sent.by && ` as ${sent.by}`}.`;
  return mistake.confirmed && !applies ? "If that answer is yours, give your name below to take it back." : "";
}

function startWorkbench(bench, data, answers) {
  const part = (selector) => bench.querySelector(selector);
  const [{ mistakes }, list] = [data, part("ol")];
  const filters = new Filters(part("form"), mistakes, answers, filter);
  const whole = (number) => number.toLocaleString("en-US");
  const redraws = new WeakMap();
  let matching = [];

  function filter() {
    const words = filters.inWords();
    matching = mistakes.filter((mistake) => filters.matches(mistake));
    part("#filtered-by").textContent = words && `. Filtered by: ${words}.`;
    part("#clear-filters").hidden = !words;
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

  function showProgress() {
    const answered = mistakes.filter((mistake) => answers.standing(mistake)).length;
    part("#progress").textContent = `${whole(answered)} of ${whole(mistakes.length)} answered`;
    const held = mistakes.map((mistake) => answers.current(mistake)).filter(Boolean);
    const repeated = held.filter((answer) => !answer.isPending).length;
    part("#repeats").textContent = repeated ? `Another download repeats ${counted(repeated, "answer")}, and overrules any change that you made elsewhere.` : "";
    part("#download").disabled = !held.length;
    tellOfOtherPages(answers, mistakes);
  }

  function redraw() {
    for (const item of list.children) redraws.get(item)();
    showProgress();
  }

  function row(mistake) {
    const item = part("template").content.firstElementChild.cloneNode(true);
    const title = mistake.title || mistake.id;
    const shown = {
      ...mistake,
      title,
      slices: mistake.slices.join(" · "),
      new: mistake.new ? "New since the baseline" : "",
      confirmed: confirmation(mistake),
    };
    for (const output of item.querySelectorAll("[data-shows]")) output.textContent = shown[output.dataset.shows];
    if (mistake.linked) item.querySelector("a").href = mistake.link;
    item.querySelector(".answer").ariaLabel = `Does ${mistake.name} apply to ${title}?`;

    const buttons = item.querySelectorAll("button[value]");
    const [takeBack, note] = [item.querySelector(".take-back"), item.querySelector("textarea")];
    const draw = () => {
      const own = answers.get(mistake);
      for (const button of buttons) button.ariaPressed = button.value === answers.standing(mistake);
      takeBack.hidden = !own.applies;
      if (note.value !== own.note) note.value = own.note;
      item.querySelector(".state").textContent = stateOf(answers, mistake);
      item.querySelector(".printed").textContent = answers.current(mistake) ? `Your answer: ${own.applies || "none"}. ${own.note}` : "";
    };
    const answer = (change) => {
      answers.set(mistake, change);
      draw();
      showProgress();
    };
    for (const button of buttons) {
      button.addEventListener("click", () => answer({ applies: button.value }));
      button.addEventListener("keydown", (event) => {
        const applies = { y: "yes", n: "no" }[event.key.toLowerCase()];
        if (!applies || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
        answer({ applies });
        if (!item.nextElementSibling) showMore();
        item.nextElementSibling?.querySelector("button").focus();
      });
    }
    takeBack.addEventListener("click", () => {
      answer({ applies: "" });
      buttons[0].focus();
    });
    note.addEventListener("input", () => answer({ note: note.value }));
    redraws.set(item, draw);
    draw();
    return item;
  }

  part("#show-more").addEventListener("click", () => showMore());
  part("#curator").value = answers.curator;
  part("#curator").addEventListener("input", (event) => {
    answers.curator = event.target.value;
    redraw();
  });
  part("#download").addEventListener("click", () => {
    downloadAnswers(answers, data);
    redraw();
  });
  addEventListener("storage", (event) => {
    if (!event.key?.startsWith(data.auditKey)) return;
    part("#curator").value = answers.curator;
    redraw();
  });
  part(".answers").hidden = false;
  filter();
  showProgress();
}

const workbench = document.getElementById("workbench");
const mistakesData = JSON.parse(document.getElementById("mistakes-data").textContent);
const ownAnswers = new Answers(mistakesData, () => document.getElementById("not-stored")?.removeAttribute("hidden"));
if (workbench) startWorkbench(workbench, mistakesData, ownAnswers);
else tellOfOtherPages(ownAnswers, []);
