// What a tab shows of this run (its folds, filters and sliders), kept so that a reload does not reset it.

const view = {
  key: `label-audit:view:${JSON.parse(document.getElementById("mistakes-data").textContent).run}:`,

  get(name) {
    try {
      return JSON.parse(sessionStorage.getItem(this.key + name));
    } catch {
      return null;
    }
  },

  set(name, value) {
    try {
      sessionStorage.setItem(this.key + name, JSON.stringify(value));
    } catch {
      // Nothing but the view is lost.
    }
  },
};
