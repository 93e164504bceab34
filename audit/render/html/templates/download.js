// The file of corrections that a page hands back, and the notice of what it does not hold.

// `needsEscape` is the pattern of audit/common/spreadsheet.py, which takes the leading ' off again.
function csvOf(rows, columns, needsEscape) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const text = needsEscape.test(value) ? `'${value}` : value;
    return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
  return "\ufeff" + lines.map((line) => `${line.join(",")}\r\n`).join("");
}

// The file whose name sorts last wins, so a name sorts after every earlier one, even if the clock was set back.
function nextFileName(answers, filePrefix) {
  const last = answers.read("download") ?? { prefix: "", time: 0 };
  const next = { prefix: [filePrefix, last.prefix].sort()[1], time: Math.max(Date.now(), last.time + 1) };
  answers.write("download", next);
  return `${next.prefix}${new Date(next.time).toISOString().replace(/[-:]/g, "")}.csv`;
}

// Only this page's mistakes go in: an item or a label that the audit no longer has would make the next one fail.
function downloadAnswers(answers, { mistakes, columns, needsEscape, filePrefix }) {
  const answered = mistakes.filter((mistake) => answers.current(mistake));
  const rows = answered.flatMap((mistake) =>
    answers.votes(answers.current(mistake)).map(({ applies, note, by }) => ({ ...mistake, label_applies: applies, note, reviewed_by: by })),
  );
  const href = URL.createObjectURL(new Blob([csvOf(rows, columns, new RegExp(needsEscape, "iu"))], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: nextFileName(answers, filePrefix) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  for (const mistake of answered) answers.markDownloaded(mistake);
}

const counted = (number, noun) => `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;

function tellOfOtherPages(answers, mistakes) {
  const make = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);
  const listed = new Set(mistakes.map((mistake) => answers.nameOf(mistake)));
  const pending = answers.all().filter((answer) => answer.isPending);
  const leftOut = pending.filter((answer) => !listed.has(answers.nameOf(answer)));
  const carried = pending.filter((answer) => !leftOut.includes(answer) && !answer.pages.includes(answers.pageKey));
  const lapsed = mistakes.filter((mistake) => answers.lapsed(mistake));
  const lines = [];

  for (const run of new Set(leftOut.map((answer) => answer.run))) {
    const own = leftOut.filter((answer) => answer.run === run);
    const href = new URL(`${run}/report.html#mistakes`, document.getElementById("history").href);
    const discard = make("button", "discard", { type: "button", className: "plain" });
    discard.addEventListener("click", () => {
      if (!confirm(`Discard ${counted(own.length, "answer")}?`)) return;
      for (const answer of own) answers.write(answers.nameOf(answer), null);
      tellOfOtherPages(answers, mistakes);
    });
    const line = make("p", `This page’s download leaves out ${counted(own.length, "answer")} that you have yet to download, about mistakes that it does not list. Download from `);
    line.append(make("a", `the page of run ${run}`, { href }), ", or ", discard, ".");
    lines.push(line);
  }
  if (carried.length) lines.push(make("p", `The download includes ${counted(carried.length, "answer")} from another run’s page.`));
  if (lapsed.length) {
    lines.push(make("p", `This run does not count ${counted(lapsed.length, "answer")} that you downloaded from another run’s page, and this download repeats none. Check that the file is with the corrections, or answer again.`));
  }
  const notice = document.getElementById("other-pages");
  notice.replaceChildren(...lines);
  notice.hidden = !lines.length;
  document.getElementById("not-downloaded").textContent = pending.length ? `You have ${counted(pending.length, "answer")} to download.` : "";
}
