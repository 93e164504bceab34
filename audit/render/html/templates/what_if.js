// The sliders. Every figure was worked out by the audit; this only looks up the stop that the slider is on.

const clamp = (position) => Math.min(Math.max(position, 0), 100);

class Slider {
  constructor(element, onMove) {
    this.card = element.closest(".label");
    this.data = JSON.parse(element.querySelector("script").textContent);
    this.input = element.querySelector("input");
    this.input.addEventListener("input", () => {
      view.set(this.card.id, this.stop);
      this.show();
      onMove();
    });
    for (const shortcut of this.card.querySelectorAll("[data-cutoff]")) this.offer(shortcut);
    this.input.value = this.mirror(view.get(this.card.id) ?? this.data.today);
    this.show();
    element.querySelector(".slider").hidden = false;
  }

  // The stops run from the highest cut-off to the lowest, and the slider the other way.
  mirror(index) {
    return this.data.cutoffs.length - 1 - index;
  }

  get stop() {
    return this.mirror(this.input.valueAsNumber);
  }

  // Makes a cut-off in a table a button that moves the slider there, if the slider has such a stop.
  offer(shortcut) {
    const stop = this.data.cutoffs.indexOf(Number(shortcut.dataset.cutoff));
    if (stop < 0) return;
    shortcut.hidden = false;
    if (shortcut.matches("td")) {
      const button = Object.assign(document.createElement("button"), { type: "button", className: "plain" });
      button.append(...shortcut.childNodes);
      shortcut.append(button);
    }
    shortcut.addEventListener("click", () => {
      this.input.value = this.mirror(stop);
      this.input.dispatchEvent(new Event("input"));
      this.input.focus();
    });
  }

  show() {
    const { card, data, stop } = this;
    const figure = (name) => data.figures[name][stop].toLocaleString("en-US");
    for (const output of card.querySelectorAll("[data-shows]")) output.textContent = figure(output.dataset.shows);
    for (const note of card.querySelectorAll("[data-outcome]")) note.hidden = note.dataset.outcome !== data.outcomes[stop];
    for (const ring of card.querySelectorAll("[data-follows]")) {
      const position = data.positions[ring.dataset.follows][stop];
      ring.setAttribute("visibility", position && stop !== data.today ? "visible" : "hidden");
      if (!position) continue;
      ring.setAttribute("cx", `${clamp(position[0])}%`);
      ring.setAttribute("cy", `${clamp(position[1])}%`);
      ring.classList.toggle("off-chart", position.some((along) => along !== clamp(along)));
    }
    const spoken = `${figure("cutoff")}: precision ${figure("precision")}, recall ${figure("recall")}`;
    this.input.setAttribute("aria-valuetext", spoken);
  }

  toml() {
    // A JSON string is a TOML string once DEL is escaped; a TOML float needs a point or an exponent.
    const key = JSON.stringify(this.data.label).replaceAll("\x7f", "\\u007f");
    const cutoff = String(this.data.cutoffs[this.stop]).replace(/^-?\d+$/, "$&.0");
    return `${key} = ${cutoff}${this.stop === this.data.today ? "" : "  # changed"}`;
  }
}

function startSliders(panel) {
  const [listing, copiers] = [panel.querySelector("pre"), document.querySelectorAll("[data-copies]")];
  const pinning = listing.dataset.pinning;
  const sliders = [...document.querySelectorAll(".what-if")].map((element) => new Slider(element, list));

  function list() {
    const lines = sliders.filter((slider) => slider.data.label !== null).map((slider) => slider.toml());
    const partial = lines.length < Number(listing.dataset.labels);
    const caution = partial ? ["# Not every label is here. Add any cut-offs of their own that the others have."] : [];
    listing.textContent = pinning + [...caution, "[cutoffs]", ...lines, ""].join("\n");
    for (const button of copiers) button.nextElementSibling.textContent = "";
  }

  async function copy(button) {
    try {
      await navigator.clipboard.writeText(listing.textContent);
      button.nextElementSibling.textContent = "Copied.";
    } catch {
      unfold(`#${panel.id}`).scrollIntoView();
      getSelection().selectAllChildren(listing);
      panel.querySelector("[role=status]").textContent = "Selected. Press Ctrl+C or ⌘C to copy it.";
    }
  }

  for (const button of copiers) button.addEventListener("click", () => copy(button));
  list();
  panel.hidden = false;
}

const chosenCutoffs = document.getElementById("chosen-cutoffs");
if (chosenCutoffs) startSliders(chosenCutoffs);
