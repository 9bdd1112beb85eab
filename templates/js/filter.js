// Hides, as one types, every element whose `data-name` does not match, and the sections that this empties.
(() => {
  "use strict";
  const { html, all, ready, matcher } = trainreport;

  const ITEMS = "[data-name]:not(.verdict *)"; // The verdict stays whole.
  let matches = () => true;
  let chosen = null; // The names of the runs and groups that a brush keeps.
  const isChosen = (run) => !chosen || run === undefined || chosen.has(run);

  // A run is also found by what its row says: its status, troubles and settings. A group is found by any of its runs.
  let rows;
  function wordsOf(name) {
    rows ??= Map.groupBy(
      all("tr[data-run]").flatMap(({ dataset }) => [dataset.run, dataset.group].map((key) => ({ key, dataset }))),
      ({ key }) => key,
    );
    const own = (name !== undefined && rows.get(name)) || [];
    const runs = own.filter(({ dataset }) => dataset.group !== undefined);
    return own.length ? (runs.length ? runs : own).map(({ dataset }) => `${dataset.name} ${dataset.group ?? ""}`) : [""];
  }

  // A chart of several runs keeps the curves that match, by its name and theirs together.
  trainreport.passesFilter = (item, run, words = "") =>
    isChosen(run) && wordsOf(run).some((said) => matches(`${item.dataset.name} ${run ?? ""} ${words} ${said}`));

  trainreport.chooseRuns = (names) => {
    chosen = names && new Set(names);
    all(ITEMS).forEach(applyTo);
  };

  function applyTo(item) {
    const runs = item.tagName === "FIGURE" ? all("[data-run]", item) : [];
    for (const part of runs) part.toggleAttribute("hidden", !trainreport.passesFilter(item, part.dataset.run));
    // A run that the chart does not draw may still be in its explorer.
    const hasRun = () => all("tr[data-group]").some(({ dataset }) => trainreport.passesFilter(item, dataset.run));
    item.hidden = runs.length
      ? !chosen && runs.every((part) => part.hasAttribute("hidden")) && !hasRun()
      : !trainreport.passesFilter(item, item.dataset.run);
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
    all(".more-below").forEach((note) => (note.hidden = isOn));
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
    const [tools, items] = [document.querySelector(".tools"), all(ITEMS)];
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
      const asked = event.target.closest?.("[data-filter]")?.dataset.filter;
      if (asked) return void apply((box.value = asked), items, tally);
      const target = document.getElementById(event.target.closest?.('a[href^="#"]')?.getAttribute("href").slice(1));
      if (target?.closest("[hidden]")) apply((box.value = ""), items, tally);
    });
  });
})();
