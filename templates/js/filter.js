// Hides, as one types, every element whose `data-name` does not match, and the sections that this empties.
(() => {
  "use strict";
  const { html, all, ready, matcher } = trainreport;

  let matches = () => true;
  let chosen = null; // The names of the runs and groups that a brush keeps.
  const isChosen = (run) => !chosen || run === undefined || chosen.has(run);

  let rows; // Of the leaderboard, which know each run's label.
  const rowOf = (run) => (rows ??= new Map(all("tr[data-run]").map((row) => [row.dataset.run, row]))).get(run);

  // A chart of several runs keeps the curves that match, by its name and theirs together.
  trainreport.passesFilter = (item, run, words = "") =>
    isChosen(run) && matches(`${item.dataset.name} ${run} ${words} ${rowOf(run)?.dataset.name ?? ""}`);

  trainreport.chooseRuns = (names) => {
    chosen = names && new Set(names);
    all("[data-name]").forEach(applyTo);
  };

  function applyTo(item) {
    const runs = item.tagName === "FIGURE" ? all("[data-run]", item) : [];
    for (const part of runs) part.toggleAttribute("hidden", !trainreport.passesFilter(item, part.dataset.run));
    item.hidden = runs.length
      ? !chosen && runs.every((part) => part.hasAttribute("hidden"))
      : !(isChosen(item.dataset.run) && matches(item.dataset.name));
  }

  function apply(query, items, tally) {
    matches = matcher(query);
    items.forEach(applyTo);
    const isOn = query.trim() !== "";
    for (const section of all(".section")) {
      section.hidden = isOn && !section.querySelector("[data-name]:not([hidden])");
      for (const link of all(`nav.contents a[href="#${CSS.escape(section.id)}"]`))
        link.parentElement.hidden = section.hidden;
    }
    const shown = items.filter((item) => !item.hidden);
    tally.textContent = !isOn ? "" : shown.length ? `${shown.length} of ${items.length}` : "No match";
    return isOn ? shown : [];
  }

  // Matches may lie in a closed fold, or far below the summary.
  function reveal(shown) {
    for (const item of shown) item.parentElement.closest("details")?.setAttribute("open", "");
    const box = shown[0]?.getBoundingClientRect();
    const isBarInView = getComputedStyle(document.querySelector("nav.contents")).position === "sticky";
    const isOutOfSight = box && (box.top < 0 || box.top > innerHeight - 150);
    if (isOutOfSight && isBarInView) (shown[0].closest(".section") ?? shown[0]).scrollIntoView();
  }

  ready(() => {
    const [tools, items] = [document.querySelector(".tools"), all("[data-name]")];
    if (!tools || items.length < 2) return;
    const tally = html("output");
    const box = html("input", {
      id: "page-filter",
      type: "search",
      class: "filter",
      placeholder: "Filter tags and runs  ( / )",
      "aria-label": "Filter tags and runs",
      autocomplete: "off",
      spellcheck: "false",
      input: () => reveal(apply(box.value, items, tally)),
    });
    tools.prepend(tally, box);
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.closest("input[type=search], textarea, dialog")) return;
      event.preventDefault();
      box.select();
    });
    // A link to something hidden would lead nowhere.
    addEventListener("click", (event) => {
      const target = document.getElementById(event.target.closest?.('a[href^="#"]')?.getAttribute("href").slice(1));
      if (target?.closest("[hidden]")) apply((box.value = ""), items, tally);
    });
  });
})();
