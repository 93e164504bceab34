// Searching and filtering the mistakes.

class Filters {
  constructor(form, mistakes, onChange) {
    Object.assign(this, { form, onChange, fields: form.elements });
    this.controls = [...form.querySelectorAll("input, select")];
    this.offer("label", mistakes.map((mistake) => mistake.name));
    this.offer("slice", mistakes.flatMap((mistake) => mistake.slices));
    this.offer("pattern", mistakes.flatMap((mistake) => mistake.patterns ?? []));
    this.fill(view.get("filters") ?? {});
    form.addEventListener("input", () => this.changed());
    form.addEventListener("submit", (event) => event.preventDefault());
    form.querySelector("#clear-filters").addEventListener("click", () => this.only({}));
    form.hidden = false;
  }

  // A link to the mistakes of a label, a slice or a pattern sets that filter, which may find none on this page.
  offer(name, values) {
    const links = [...document.querySelectorAll(`a[data-${name}]`)];
    const offered = new Set([...values, ...links.map((link) => link.dataset[name])]);
    this.fields[name].append(...[...offered].sort().map((value) => new Option(value, value)));
    for (const link of links) link.addEventListener("click", () => this.only({ [name]: link.dataset[name] }));
  }

  valueOf(control) {
    return control.type === "checkbox" ? control.checked : control.value;
  }

  fill(values) {
    for (const control of this.controls) control[control.type === "checkbox" ? "checked" : "value"] = values[control.name] ?? "";
  }

  only(values) {
    this.fill(values);
    this.changed();
  }

  changed() {
    view.set("filters", Object.fromEntries(this.controls.map((control) => [control.name, this.valueOf(control)])));
    this.onChange();
  }

  // For print, where the controls are not shown.
  inWords() {
    const words = (control) => {
      const title = [...control.parentElement.childNodes].filter((node) => node instanceof Text).map((node) => node.data).join("").trim();
      return control.type === "checkbox" ? title : `${title} “${control.selectedOptions?.[0].text ?? control.value}”`;
    };
    return this.controls.filter((control) => this.valueOf(control)).map(words).join("; ");
  }

  matches(mistake) {
    const { fields } = this;
    const { id, title, label, truth, given, slices, confirmed } = mistake;
    const text = [id, title, label, truth, given, ...slices, confirmed?.note, confirmed?.by].join(" ").toLowerCase();
    return (
      fields.search.value.toLowerCase().split(/\s+/).every((word) => text.includes(word)) &&
      ["", mistake.name].includes(fields.label.value) &&
      ["", mistake.mistake].includes(fields.kind.value) &&
      ["", ...slices].includes(fields.slice.value) &&
      ["", ...(mistake.patterns ?? [])].includes(fields.pattern.value) &&
      ["", confirmed ? "answered" : "open"].includes(fields.answer.value) &&
      (mistake.new || !fields.new.checked)
    );
  }
}
