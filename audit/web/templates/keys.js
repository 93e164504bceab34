// The keyboard. A key presses whatever has it as data-key, and a digit ticks one of the first ten labels in view.

const DIGITS = [..."1234567890"];
const rows = () => [...main.querySelectorAll(".labels label")];
const rowsInView = () => rows().filter((row) => !row.hidden);
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function narrowLabels() {
  const typed = plain(main.querySelector(".filter input")?.value ?? "").trim();
  const nameOf = (row) => plain(row.querySelector("input").value);
  for (const row of rows()) row.hidden = !typed.split(/\s+/).every((word) => nameOf(row).includes(word));
  const found = rowsInView();
  const best = found.find((row) => nameOf(row) === typed) ?? found.find((row) => nameOf(row).startsWith(typed)) ?? found[0];
  found.forEach((row, at) => {
    row.querySelector("kbd").textContent = DIGITS[at] ?? "";
    row.classList.toggle("first", Boolean(typed) && row === best);
  });
  if (typed) best?.scrollIntoView({ block: "nearest" });
}

function showTicked() {
  const ticked = [...main.querySelectorAll("[name=applies]:checked")].map((box) => box.value);
  const [button, summary] = [main.querySelector("[value=save] span"), main.querySelector(".ticked")];
  if (button) button.textContent = ticked.length ? `Save ${ticked.length} label${ticked[1] ? "s" : ""}` : "None applies";
  if (summary) summary.textContent = ticked.join(" · ");
}

function showUnsaved() {
  const fields = [...main.querySelectorAll(".question [name=applies], .question [name=note]")];
  const isChanged = fields.some((field) => field.checked !== field.defaultChecked || field.value !== field.defaultValue);
  for (const badge of main.querySelectorAll("[data-if]")) badge.hidden = (badge.dataset.if === "changed") !== isChanged;
}

function moveChoice(step) {
  const found = rowsInView();
  const at = found.findIndex((row) => row.matches(".first"));
  const next = found[Math.max(0, Math.min(found.length - 1, at + step))];
  found.forEach((row) => row.classList.toggle("first", row === next));
  next?.scrollIntoView({ block: "nearest" });
}

function whileTyping(event) {
  const field = event.target;
  const isFilter = field.matches(".filter input");
  const step = isFilter && { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    return moveChoice(step);
  }
  if (!field.closest(".question") || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (isFilter) {
    if (event.key === "Enter") main.querySelector(".labels .first:not([hidden]) input")?.click();
    field.value = "";
    narrowLabels();
  }
  main.querySelector("h1").focus({ preventScroll: true });
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("textarea, input:not([type=checkbox])")) return whileTyping(event);
  const key = event.key.toLowerCase();
  if (key === "enter" && event.target.matches("a, button, summary")) return;
  // By position too, since some keyboards need Shift for their digits.
  const digit = DIGITS.includes(key) ? key : event.code.match(/^Digit(\d)$/)?.[1];
  const named = [...main.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  const control = named ?? rowsInView()[DIGITS.indexOf(digit)]?.querySelector("input");
  if (!control) return;
  event.preventDefault();
  if (event.repeat || isBusy()) return; // or it would answer an item that nobody has seen
  if (control.matches("textarea, [type=search]")) control.focus();
  else control.click();
});

main.addEventListener("input", (event) => (event.target.matches(".filter input") ? narrowLabels() : showTicked()));
main.addEventListener("input", showUnsaved);
main.addEventListener("shown", () => [narrowLabels, showTicked, showUnsaved].forEach((update) => update()));
begin();
