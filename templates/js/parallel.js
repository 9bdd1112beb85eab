// Dragging along an axis of the parallel coordinates keeps the runs that pass there, on the whole page.
(() => {
  "use strict";
  const { html, svg, all, ready, button, clamp } = trainreport;
  const HEIGHT = 1000; // Of the box that the lines are drawn in.
  const KEY_STEP = HEIGHT / 10;
  const HINT = "Drag along an axis to keep only those runs, here and in the tables and charts.";

  function start(figure) {
    const lines = all("polyline", figure);
    const ranges = new Map(); // By the axis's place.
    const tally = html("output", { class: "note" }, HINT);
    const clear = button("Show all runs", () => (ranges.clear(), apply()), { class: "control small", hidden: true });
    const brushes = all(".upright", figure).map(brushOn);
    figure.querySelector("figcaption").append(tally, clear);

    function apply() {
      const passes = (line) =>
        [...ranges].every(([at, [top, bottom]]) => line.points[at].y >= top && line.points[at].y <= bottom);
      const kept = new Set(lines.filter(passes));
      for (const line of lines) line.classList.toggle("unchosen", !kept.has(line));
      brushes.forEach((brush, at) => {
        const [top, bottom] = ranges.get(at) ?? [0, 0];
        brush.setAttribute("y", `${(top * 100) / HEIGHT}%`);
        brush.setAttribute("height", `${((bottom - top) * 100) / HEIGHT}%`);
      });
      tally.textContent = ranges.size ? `${kept.size} of ${lines.length} runs` : HINT;
      clear.hidden = !ranges.size;
      // The leaderboard above changes its height, and the axis must stay under the pointer.
      const before = figure.getBoundingClientRect().top;
      trainreport.chooseRuns(ranges.size ? [...kept].flatMap(({ dataset }) => [dataset.run, dataset.group]) : null);
      scrollBy(0, figure.getBoundingClientRect().top - before);
    }

    function brushOn(axis, at) {
      const label = `${axis.dataset.title}: up and down move the range, with Shift they resize it, Escape clears it`;
      const handle = svg("rect", { class: "handle", x: -16, width: 32, height: "100%", tabindex: 0 });
      Object.assign(handle, { role: "application", ariaLabel: label });
      const placeOf = ({ clientY }) => {
        const { top, height } = handle.getBoundingClientRect();
        return clamp(((clientY - top) / height) * HEIGHT, 0, HEIGHT);
      };
      let anchor = null;
      handle.addEventListener("pointerdown", (event) => {
        handle.setPointerCapture(event.pointerId);
        anchor = placeOf(event);
        ranges.delete(at);
        apply();
      });
      handle.addEventListener("pointermove", (event) => {
        if (anchor === null || Math.abs(placeOf(event) - anchor) < HEIGHT / 100) return;
        ranges.set(at, [Math.min(anchor, placeOf(event)), Math.max(anchor, placeOf(event))]);
        apply();
      });
      handle.addEventListener("lostpointercapture", () => (anchor = null));
      handle.addEventListener("keydown", (event) => {
        const by = { ArrowUp: -KEY_STEP, ArrowDown: KEY_STEP }[event.key];
        if (event.key === "Escape") ranges.delete(at);
        else if (by) ranges.set(at, moved(ranges.get(at), by, event.shiftKey));
        else return;
        event.preventDefault();
        apply();
      });
      axis.append(handle);
      return axis.appendChild(svg("rect", { class: "brush", x: -6, width: 12, height: 0 }));
    }
  }

  function moved(range, by, resizes) {
    if (!range) return by > 0 ? [0, 2 * KEY_STEP] : [HEIGHT - 2 * KEY_STEP, HEIGHT];
    const [top, bottom] = range;
    if (resizes) return [top, clamp(bottom + by, top + KEY_STEP, HEIGHT)];
    const shift = clamp(by, -top, HEIGHT - bottom);
    return [top + shift, bottom + shift];
  }

  ready(() => all("figure.parallel").forEach(start));
})();
