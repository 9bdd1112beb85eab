// Opens any chart in a large window with controls, and keeps that view in the URL fragment.
(() => {
  "use strict";
  const { html, svg, all, ready, button, iconButton, choice, ifAllowed } = trainreport;
  const AXIS_ORDER = ["x", "step", "epoch", "elapsed"];
  const HINTS = "Drag to zoom, double-click to reset. Keys: ← → read values and pan, + − 0 zoom, [ ] other charts.";
  let ui; // The window's parts, made when it first opens.
  let chart, view, drawn, drawnSize, legend, pendingLink;

  const figures = () => all("figure:has(> .chart-data)");
  const areaSize = () => `${ui.area.clientWidth}×${ui.area.clientHeight}`;
  const count = (amount) => amount.toLocaleString("en-US");

  function build() {
    const toggle = (name, label) =>
      html(
        "label",
        {},
        html("input", { type: "checkbox", name, change: (event) => change({ [name]: event.target.checked }) }),
        label,
      );
    const slider = {
      type: "range",
      max: 1,
      step: 0.02,
      "aria-label": "Smoothing",
      input: (event) => change({ smooth: event.target.valueAsNumber }),
    };
    ui = {
      heading: html("h2"),
      axis: html("div"),
      seeds: choice("seeds", "Seeds", { band: "Seeds as a band", singly: "Singly" }, (value) =>
        change({ band: value === "band" }),
      ),
      smoothing: html("input", slider),
      window: html("output", { "aria-live": "off", title: "The share of each curve that is averaged around a point" }),
      reset: button("Reset zoom", () => (ui.area.focus(), change({ xrange: null, yrange: null }))),
      outliers: toggle("outliers", "Show outliers"),
      canvas: svg("svg", { "aria-hidden": "true" }),
      keys: html("div", { class: "keys" }),
      notes: html("span", { class: "thinned" }),
    };
    ui.area = html(
      "div",
      { class: "canvas", tabindex: 0, role: "application", "aria-label": `Chart. ${HINTS}` },
      ui.canvas,
    );
    ui.pointer = trainreport.pointer(ui.area, () => drawn, change, single);
    const actions = [
      iconButton("Previous chart", "M10 3.5l-4.5 4.5 4.5 4.5", () => turn(-1)),
      iconButton("Next chart", "M6 3.5l4.5 4.5-4.5 4.5", () => turn(1)),
      location.protocol !== "about:" &&
        trainreport.copyButton("Copy link", () => location.href.split("#")[0] + trainreport.fragmentOf(chart, view)),
      button("Download CSV", download),
    ];
    const options = [
      ui.axis,
      ui.seeds,
      html("label", {}, "Smoothing", ui.smoothing, ui.window),
      toggle("logx", "Log x"),
      toggle("logy", "Log y"),
      ui.outliers,
      ui.reset,
    ];
    ui.dialog = trainreport.modal(
      "explorer",
      ui.heading,
      actions,
      html("div", { class: "toolbar options" }, options),
      html("div", { class: "body" }, ui.area, ui.keys),
      html("p", { class: "note" }, ui.notes, " ", html("span", { class: "hints" }, HINTS)),
    );
    ui.dialog.addEventListener("close", leave);
    ui.dialog.addEventListener("keydown", (event) => {
      if ("[]".includes(event.key) && event.target.type !== "search") turn(event.key === "]" ? 1 : -1);
    });
    // The observer also fires once after opening. A redraw then would wipe out the values being read.
    new ResizeObserver(() => ui.dialog.open && areaSize() !== drawnSize && draw()).observe(ui.area);
  }

  function open(figure, fields) {
    if (!ui) build();
    chart = trainreport.chartOf(figure);
    view = trainreport.viewOf(chart, fields ?? new URLSearchParams());
    // Opened from the page, it begins with the runs that the page's filter leaves.
    const isFilteredOut = (line) =>
      line.run && !trainreport.passesFilter(figure, line.run, `${line.label} ${line.group ?? ""}`);
    if (!fields) view.hidden = new Set(chart.lines.filter(isFilteredOut).map((line) => line.key));
    legend = trainreport.legend(chart, (hidden) => change({ hidden }), single);
    const labels = [
      ...AXIS_ORDER.filter((name) => name in chart.axes).map((name) => [
        name,
        chart.axes[name].replace(/^./, (first) => first.toUpperCase()),
      ]),
      ...Object.entries(chart.axes).filter(([name]) => !AXIS_ORDER.includes(name)),
    ];
    const changeAxis = (x) => change({ x, xrange: trainreport.carried(chart, view.xrange, view.x, x) });
    ui.axis.replaceChildren(choice("x", "X axis", Object.fromEntries(labels), changeAxis));
    ui.axis.hidden = labels.length < 2;
    ui.smoothing.parentElement.hidden = chart.lines.every((line) => line.dots);
    ui.seeds.hidden = !chart.hasSeeds;
    const isClipped = (y) => Number.isFinite(y) && (y < chart.y.low || y > chart.y.high);
    ui.outliers.hidden = !chart.lines.some((line) => line.y.some(isClipped));
    ui.heading.textContent = ui.heading.title = chart.title;
    ui.keys.replaceChildren(...legend.nodes);
    if (!ui.dialog.open || !ui.dialog.contains(document.activeElement)) {
      trainreport.present(ui.dialog, { isLinked: Boolean(fields) });
      ui.area.focus();
    }
    draw();
    link();
  }

  function change(changes) {
    Object.assign(view, changes);
    draw();
    // Browsers refuse a flood of history changes, such as a slider would make.
    clearTimeout(pendingLink);
    if ("smooth" in changes) pendingLink = setTimeout(link, 200);
    else link();
  }

  function link(fragment = trainreport.fragmentOf(chart, view)) {
    clearTimeout(pendingLink);
    ifAllowed(() => history.replaceState(history.state, "", location.href.split("#")[0] + fragment));
    dispatchEvent(new CustomEvent("trainreport-view", { detail: fragment })); // For a page inside another.
  }

  function draw() {
    for (const box of all(".options [type=checkbox]", ui.dialog)) box.checked = view[box.name];
    ui.axis.querySelector(`[value="${CSS.escape(view.x)}"]`).checked = true;
    ui.seeds.querySelector(`[value="${view.band ? "band" : "singly"}"]`).checked = true;
    ui.smoothing.value = view.smooth;
    ui.smoothing.ariaValueText = ui.window.textContent = view.smooth
      ? `${trainreport.number(trainreport.reachOf(view.smooth) * 200, 2)}%`
      : "off";
    ui.reset.disabled = !view.xrange && !view.yrange;
    ui.notes.textContent = notes().join(" ");
    drawn = trainreport.plot(ui.canvas, chart, view);
    drawnSize = areaSize();
    legend.reflect(view, drawn.curves);
    ui.pointer.clear();
  }

  function notes() {
    const lines = chart.lines.filter((line) => !view.hidden.has(line.key));
    const sum = (amount) => lines.reduce((total, line) => total + amount(line), 0);
    const [kept, logged, unplaced] = [sum((line) => line.n), sum((line) => line.total), sum((line) => !line[view.x])];
    const offLog = (values, log) => (log && values ? values.filter((value) => value <= 0).length : 0);
    const negative = sum((line) => offLog(line.y, view.logy) + offLog(line[view.x], view.logx));
    return [
      kept < logged &&
        `Thinned: this page holds ${count(kept)} of ${count(logged)} points, with the extremes. ` +
          "The scalars table has them all.",
      unplaced && `Curves with no ${chart.axes[view.x]}, not drawn: ${count(unplaced)}.`,
      chart.absent,
      negative && `Points at or below zero, off the log axis: ${count(negative)}.`,
    ].filter(Boolean);
  }

  function single(key) {
    for (const curve of drawn.curves) curve.node.classList.toggle("singled", curve.keys.includes(key));
  }

  // Goes to the neighbouring chart, with the same x axis and the same runs switched off.
  function turn(by) {
    const shown = figures().filter((figure) => !figure.hidden || figure.id === chart.id);
    const fields = new URLSearchParams(trainreport.fragmentOf(chart, view).slice(1));
    const carried = ["x", "logx", "band", ...(chart.lines.some((line) => line.run) ? ["hide", "only"] : [])];
    const next = shown.at((shown.findIndex((figure) => figure.id === chart.id) + by) % shown.length);
    open(next, new URLSearchParams([...fields].filter(([name]) => carried.includes(name))));
  }

  function download() {
    const href = URL.createObjectURL(new Blob([trainreport.csvOf(chart, view)], { type: "text/csv" }));
    html("a", { href, download: `${chart.id}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  function leave() {
    if (ui.dialog.open) return; // The event comes late, and another chart has been opened since.
    clearTimeout(pendingLink);
    if (location.hash.startsWith("#explore=") && !trainreport.isGoingBack()) link("");
    else dispatchEvent(new CustomEvent("trainreport-view", { detail: "" }));
    document.getElementById(chart.id).querySelector(".explore").focus();
  }

  function followLink() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const figure = figures().find((one) => one.id === fields.get("explore"));
    if (figure) open(figure, fields);
    else if (!history.state?.dialog) ui?.dialog.close();
  }

  ready(() => {
    for (const figure of figures()) {
      const name = figure.querySelector("h3")?.textContent ?? "chart";
      const attributes = { class: "control small explore", "aria-label": `Explore ${name}` };
      figure.classList.add("explorable");
      figure.querySelector("figcaption").append(button("Explore", () => open(figure), attributes));
      figure.querySelector(".frame").addEventListener("click", () => open(figure));
    }
    addEventListener("hashchange", followLink);
    followLink();
  });
})();
