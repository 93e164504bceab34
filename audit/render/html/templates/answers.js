// A curator's answers, kept in the browser for all the runs of one audit.
//
// An answer has `applies` and `note`; `run` and `pages`, which say where it was given and downloaded; `sent`, which is
// what the last download said of it and in whose name; and `isPending`, while that is out of date.

const UNANSWERED = { applies: "", note: "", sent: null, pages: [], isPending: false };

const sameName = (one, other) => one.normalize().toLowerCase() === other.normalize().toLowerCase();
const truthOf = (mistake) => (mistake.mistake === "miss" ? "yes" : "no");

class Answers {
  // Each answer has a key of its own, so that two tabs cannot overwrite each other's work.
  constructor({ auditKey, pageKey, run, withdrawn }, onFailure) {
    Object.assign(this, { auditKey, pageKey, run, withdrawn, onFailure, unsaved: new Map() });
    this.attempt(() => {
      localStorage.setItem(auditKey, "");
      localStorage.removeItem(auditKey);
      this.takeOverOldAnswers();
    });
  }

  attempt(useStorage) {
    try {
      return useStorage();
    } catch {
      this.onFailure();
    }
  }

  // Release 1 kept answers under the page's key, and did not note whether they had been downloaded.
  takeOverOldAnswers() {
    for (const old of Object.keys(localStorage).filter((key) => key.startsWith(`${this.pageKey}[`))) {
      const [name, answer] = [old.slice(this.pageKey.length), JSON.parse(localStorage.getItem(old))];
      const here = { run: this.run, pages: [this.pageKey], sent: { ...answer, by: "" }, isPending: true };
      if (!this.read(name)) localStorage.setItem(this.auditKey + name, JSON.stringify({ ...answer, ...here }));
      localStorage.removeItem(old);
    }
  }

  read(name) {
    if (this.unsaved.has(name)) return this.unsaved.get(name);
    return this.attempt(() => JSON.parse(localStorage.getItem(this.auditKey + name)));
  }

  write(name, value) {
    this.unsaved.set(name, value);
    this.attempt(() => {
      if (value) localStorage.setItem(this.auditKey + name, JSON.stringify(value));
      else localStorage.removeItem(this.auditKey + name);
      this.unsaved.delete(name);
    });
  }

  get curator() {
    return this.read("curator") ?? "";
  }

  set curator(name) {
    this.write("curator", name.trim());
  }

  nameOf({ id, label }) {
    return JSON.stringify([id, label]);
  }

  // Every stored answer of this audit, with its id and label.
  all() {
    const keys = (this.attempt(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(`${this.auditKey}[`));
    return keys.map((key) => {
      const [id, label] = JSON.parse(key.slice(this.auditKey.length));
      return { id, label, ...this.read(this.nameOf({ id, label })) };
    });
  }

  // What was downloaded from another page may have been overruled since, so this page never repeats it.
  isCurrent(answer) {
    return answer.isPending || answer.pages.includes(this.pageKey);
  }

  // The answer that this page's download speaks for, if any.
  current(mistake) {
    const stored = this.read(this.nameOf(mistake));
    return stored && this.isCurrent(stored) ? stored : null;
  }

  // That, or else this curator's part in a confirmed mistake.
  get(mistake) {
    const current = this.current(mistake);
    if (current || !mistake.confirmed) return current ?? UNANSWERED;
    const names = mistake.confirmed.by;
    const by = names.length ? names.find((name) => sameName(name, this.curator)) : "";
    if (by === undefined) return UNANSWERED;
    const own = { applies: truthOf(mistake), note: names.length > 1 ? "" : mistake.confirmed.note };
    return { ...UNANSWERED, ...own, sent: { ...own, by } };
  }

  // Yes or no, by this curator or by those who confirmed the mistake.
  standing(mistake) {
    const { applies, sent } = this.get(mistake);
    if (applies || !mistake.confirmed) return applies;
    const names = mistake.confirmed.by;
    const isTakenBack = sent?.applies && (names.length ? names : [""]).every((name) => sameName(name, sent.by));
    return isTakenBack ? "" : truthOf(mistake);
  }

  // What was downloaded from another run's page, and is not among this run's corrections.
  lapsed(mistake) {
    const stored = this.read(this.nameOf(mistake));
    return stored && !this.isCurrent(stored) && !mistake.confirmed ? stored.applies : "";
  }

  set(mistake, change) {
    const before = this.get(mistake);
    if (Object.keys(change).every((key) => change[key] === before[key])) return;
    const sent = before.sent ?? (this.lapsed(mistake) && "applies" in change ? this.read(this.nameOf(mistake)).sent : null);
    const answer = { ...before, ...change, sent, run: this.run, pages: [this.pageKey], isPending: true };
    this.write(this.nameOf(mistake), answer.applies || answer.note || sent?.applies ? answer : null);
  }

  // What a download says of an answer. One that went out under a name stays under it until it is changed.
  votes({ applies, note, sent }) {
    const isAsSent = sent?.applies && [sent.applies, ""].includes(applies);
    const by = isAsSent ? sent.by : this.curator;
    const vote = { applies: applies || (sent?.applies ? this.withdrawn : ""), note, by };
    // A curator who gives a name only now would otherwise vote twice.
    vote.replacesUnnamed = Boolean(by && (sent?.replacesUnnamed || (sent?.applies && !sent.by)));
    return vote.replacesUnnamed ? [vote, { applies: this.withdrawn, note: "", by: "" }] : [vote];
  }

  markDownloaded(mistake) {
    const answer = this.current(mistake);
    const pages = [...new Set([...answer.pages, this.pageKey])];
    this.write(this.nameOf(mistake), { ...answer, pages, sent: this.votes(answer)[0], isPending: false });
  }
}
