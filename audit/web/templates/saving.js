// Forms are sent without leaving the page, which moves on only once the server has the answer on disk.
// Until then it stays in the form, and as a draft in this browser.

const main = document.querySelector("main");
const isBusy = () => main.ariaBusy === "true";
const DOUBLE_PRESS_MS = 500;
let lastPress = null;

function withDraft(form, use) {
  if (!form?.dataset.draft) return;
  const folder = new URL(form.getAttribute("action"), location).pathname;
  try {
    use(`label-audit-draft:${JSON.stringify([folder, document.body.dataset.curator, form.dataset.draft])}`);
  } catch {
    // Without storage, a draft lasts as long as the page.
  }
}

function keepDraft(form) {
  const fields = new FormData(form);
  withDraft(form, (key) => localStorage.setItem(key, JSON.stringify({ ticked: fields.getAll("applies"), note: fields.get("note") })));
}

function restoreDraft(form) {
  withDraft(form, (key) => {
    const draft = JSON.parse(localStorage.getItem(key));
    if (!draft) return;
    for (const box of form.querySelectorAll("[name=applies]")) box.checked = draft.ticked.includes(box.value);
    form.elements.note.value = draft.note;
  });
}

function complain(form, lead, problems) {
  const alert = Object.assign(document.createElement("p"), { className: "alert fail", role: "alert" });
  alert.append(Object.assign(document.createElement("b"), { textContent: lead }), ` ${problems.join(" ")}`);
  form.querySelector(".alert")?.remove();
  form.prepend(alert);
  alert.scrollIntoView({ block: "nearest" });
}

async function load(address, form, body) {
  if (isBusy()) return;
  main.ariaBusy = "true";
  try {
    const options = { method: body ? "POST" : "GET", body, headers: { Accept: "application/json, text/html" } };
    const response = await fetch(address, options);
    if (body && response.redirected) withDraft(form, (key) => localStorage.removeItem(key));
    if (response.ok && !response.url.endsWith("/sign-in")) return show(await response.text());
    if (response.ok || (!body && response.status === 401)) return location.reload();
    const isJson = response.headers.get("Content-Type") === "application/json";
    const { problems, seen } = isJson ? await response.json() : { problems: [`The app answered ${response.status}.`] };
    if (seen && form.elements.seen) form.elements.seen.value = seen;
    complain(form, !body ? "Cannot go on." : response.redirected ? "Saved, but cannot go on." : "Not saved.", problems);
  } catch {
    complain(form, body ? "Not saved." : "Cannot go on.", ["The app does not answer. What you entered is still here, so try again."]);
  } finally {
    main.ariaBusy = "false";
  }
}

function show(html) {
  main.replaceChildren(...new DOMParser().parseFromString(html, "text/html").querySelector("main").childNodes);
  main.querySelectorAll("noscript").forEach((part) => part.remove());
  scrollTo(0, 0);
  begin();
}

function begin() {
  const card = main.querySelector("[data-address]");
  if (card) history.replaceState(null, "", card.dataset.address);
  else if (main.matches(".cards")) history.replaceState(null, "", location.pathname);
  main.querySelectorAll("[data-draft]").forEach(restoreDraft);
  main.querySelectorAll("details[data-folded]").forEach((part) => (part.open = false));
  main.querySelector("h1[tabindex]")?.focus({ preventScroll: true });
  main.dispatchEvent(new Event("shown"));
  followAudit(main.querySelector("[data-follows]"));
}

async function followAudit(part) {
  while (part?.isConnected) {
    await new Promise((resolve) => setTimeout(resolve, 400));
    const progress = await fetch(part.dataset.follows).then((response) => response.json(), () => undefined).catch(() => undefined);
    if (progress === null) await load(location.href, part);
    part.querySelector("span").textContent = progress?.doing ?? "Waiting for the app";
    if (progress) Object.assign(part.querySelector("progress"), { max: progress.total || 1, value: progress.done });
  }
}

// The second half of a double click or a double Enter would land on a card that nobody has seen.
function isSecondPress(event) {
  const button = event.submitter?.value;
  if (lastPress && lastPress.button === button && event.timeStamp - lastPress.at < DOUBLE_PRESS_MS) return true;
  lastPress = { button, at: event.timeStamp };
  return false;
}

main.addEventListener("input", (event) => {
  lastPress = null;
  if (event.target.form) keepDraft(event.target.form);
});
main.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-saves]")) return;
  event.preventDefault();
  if (main.matches(".cards") && isSecondPress(event)) return;
  load(form.getAttribute("action"), form, new URLSearchParams(new FormData(form, event.submitter)));
});
main.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swaps]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  lastPress = null;
  load(link.href, link.closest("form, .card"));
});
