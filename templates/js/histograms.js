// The step slider, ridge view and one-step view of histograms. Only cards near the screen are drawn.
(() => {
  "use strict";
  const { html, svg, all, ready, number, clamp } = trainreport;
  const VIEWS = { density: "Over time", ridges: "Ridges", step: "One step" };
  const STATISTICS = ["mean", "std", "min", "max"];
  const WORTH_SAYING = 0.02; // The axis may leave out the tails of any snapshot.
  const MOST_RIDGES = 24;
  const MARGIN = { top: 14, right: 6, bottom: 38, left: 42 };

  function cardOf(figure) {
    const data = JSON.parse(figure.querySelector(".histogram-data").textContent);
    for (const name of ["step", "place", "peak", "off", ...STATISTICS]) data[name] = trainreport.column(data[name], data.n);
    return { figure, data, frame: figure.querySelector(".frame"), place: data.n - 1, hovered: null, isNear: false };
  }

  function momentsOf({ data }) {
    const seen = new Map();
    return Array.from(data.step, (step) => {
      seen.set(step, (seen.get(step) ?? -1) + 1);
      return { step, repeat: seen.get(step), unit: data.unit };
    });
  }

  // The share of a snapshot's values in each cell.
  function massOf(data, at) {
    data.bytes ??= trainreport.bytes(data.shapes);
    const cells = data.bytes.length / data.n;
    return Array.from(data.bytes.subarray(at * cells, (at + 1) * cells), (byte) => (byte / 255) * data.peak[at]);
  }

  // An outline standing on `base`: through the cells' middles, or along their tops if `stepped`.
  function outline(heights, x, base, stepped) {
    const width = (x.to - x.from) / heights.length;
    const points = heights.flatMap((height, cell) =>
      (stepped ? [0, 1] : [0.5]).map(
        (part) => `${(x.from + (cell + part) * width).toFixed(1)} ${(base - height).toFixed(1)}`,
      ),
    );
    return `M${x.from} ${base}L${points.join(" ")} ${x.to} ${base}`;
  }

  // Ridges stand one before another, the first step at the back.
  function ridgeBase(box, place) {
    const back = box.top + (box.bottom - box.top) * 0.36;
    return back + place * (box.bottom - back);
  }

  function ridges(data, at, box, x) {
    const count = Math.min(data.n, MOST_RIDGES);
    const rows = Array.from({ length: count }, (_, row) => Math.round((row * (data.n - 1)) / (count - 1)));
    // Heights are comparable, except that a spike, such as a bias that starts at zero, is cut down to size.
    const peaks = rows.map((row) => data.peak[row]).sort((a, b) => a - b);
    const usual = Math.min(peaks[count >> 1] * 1.6, peaks.at(-1)) || peaks.at(-1) || 1;
    const ridge = (row, classes) => {
      const gain = (ridgeBase(box, 0) - box.top) / Math.max(usual, data.peak[row]);
      const heights = massOf(data, row).map((mass) => mass * gain);
      return svg("path", { class: classes, d: outline(heights, x, ridgeBase(box, data.place[row]), false) });
    };
    const label = (row) =>
      svg(
        "text",
        { x: x.from - 6, y: ridgeBase(box, data.place[row]) + 3, "text-anchor": "end" },
        trainreport.shortNumber(data.step[row], 3),
      );
    const frame = trainreport.axes(x, null, "value", box.bottom);
    frame.append(
      label(0),
      label(data.n - 1),
      svg("text", { x: x.from - 6, y: ridgeBase(box, 0) - 14, "text-anchor": "end" }, data.unit),
    );
    return [frame, ...rows.map((row) => ridge(row, "ridge")), ridge(at, "ridge current")];
  }

  function oneStep(data, at, box, x) {
    // What is left on the axis of exploded values must not be blown up to fill it.
    const peak = data.off[at] > 0.5 ? Math.max(data.peak[at], data.peak[0]) : data.peak[at];
    const y = trainreport.scale([0, (peak || 1) * 110], [box.bottom, box.top]);
    const shape = (row, classes) => {
      const heights = massOf(data, row).map((mass) => box.bottom - Math.max(y.pixel(mass * 100), box.top));
      return svg("path", { class: classes, d: outline(heights, x, box.bottom, true) });
    };
    const warning = svg("text", { class: "off", x: (x.from + x.to) / 2, y: box.top - 2 }, offAxis(data, at));
    return [trainreport.axes(x, y, "value (height: %; dashed: first)"), shape(at, "current"), shape(0, "initial"), warning];
  }

  function offAxis(data, at) {
    if (data.flaws[at] || data.off[at] < WORTH_SAYING) return "";
    return `${data.off[at] > 0.995 && data.off[at] < 1 ? "over 99" : Math.round(data.off[at] * 100)}% off the axis`;
  }

  function boxOf(frame) {
    return { ...MARGIN, right: frame.clientWidth - MARGIN.right, bottom: frame.clientHeight - MARGIN.bottom };
  }

  function draw(card, view) {
    const { data, frame } = card;
    const at = card.hovered ?? card.place;
    all(".redrawn, .cursor", frame).forEach((old) => old.remove());
    if (view !== "density") {
      const box = boxOf(frame);
      const parts = (view === "ridges" ? ridges : oneStep)(
        data,
        at,
        box,
        trainreport.scale(data.range, [box.left, box.right]),
      );
      const label = `${VIEWS[view]}: ${card.figure.dataset.name}`;
      frame.append(svg("svg", { class: "redrawn", role: "img", "aria-label": label }, parts));
    } else if (at < data.n - 1) {
      const x = `${data.place[at] * 100}%`;
      frame.querySelector(".plot").append(svg("line", { class: "cursor", x1: x, x2: x, y2: "100%" }));
    }
    const facts = data.flaws[at] ? [data.flaws[at]] : STATISTICS.map((name) => `${name} ${number(data[name][at], 3)}`);
    const remark = view === "step" ? "" : offAxis(data, at);
    const step = html("b", {}, `${data.unit} ${data.step[at].toLocaleString("en-US")}`, remark && `, ${remark}`);
    card.figure.querySelector(".reading").replaceChildren(step, ...facts.map((fact) => html("span", {}, fact)));
  }

  // The snapshot under the pointer.
  function pointedAt(card, view, event) {
    if (view === "step") return null;
    const [plot, frame, box] = [
      card.frame.querySelector(".plot").getBoundingClientRect(),
      card.frame.getBoundingClientRect(),
      boxOf(card.frame),
    ];
    const across = (event.clientX - frame.left - parseFloat(getComputedStyle(card.frame).paddingLeft)) / plot.width;
    const down = (event.clientY - frame.top - ridgeBase(box, 0)) / (ridgeBase(box, 1) - ridgeBase(box, 0));
    const distances = Array.from(card.data.place, (place) =>
      Math.abs(place - clamp(view === "ridges" ? down : across, 0, 1)),
    );
    return distances.indexOf(Math.min(...distances));
  }

  ready(() => {
    const cards = new Map(all(".histogram.evolution").map((figure) => [figure, cardOf(figure)]));
    if (!cards.size) return;
    let view = "density";
    let isTouched = false; // Until then, the static cards are right as they are.
    const redraw = () => isTouched && cards.forEach((card) => card.isNear && draw(card, view));
    const toolbar = trainreport.stepper("histograms", VIEWS, [...cards.values()].map(momentsOf), (chosen, places) => {
      [view, isTouched] = [chosen, true];
      [...cards.values()].forEach((card, at) => (card.place = places[at]));
      redraw();
    });
    document.querySelector(".histograms").before(toolbar);
    addEventListener("resize", redraw);

    const onApproach = ({ target, isIntersecting }) => {
      cards.get(target).isNear = isIntersecting;
      if (isIntersecting && isTouched) draw(cards.get(target), view);
    };
    const watcher = new IntersectionObserver((entries) => entries.forEach(onApproach), { rootMargin: "200px" });
    for (const [figure, card] of cards) {
      watcher.observe(figure);
      const hover = (at) => {
        if (at === card.hovered) return;
        card.hovered = at;
        draw(card, view);
      };
      card.frame.addEventListener("pointermove", (event) => hover(pointedAt(card, view, event)));
      card.frame.addEventListener("pointerleave", () => hover(null));
    }
  });
})();
