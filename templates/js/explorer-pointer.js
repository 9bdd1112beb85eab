// Reading values off the explorer's plot, and zooming it, by pointer or by keyboard.
(() => {
  "use strict";
  const { html, svg, number, clamp } = trainreport;
  const MOST_ROWS = 10;
  const NARROW = "(max-width: 760px)"; // As in explorer.css, where the tip then lies below the chart.
  const MOST_ROWS_NARROW = 3;
  const CLICK = 6; // A drag that is shorter than this many pixels is a click,
  const FLAT = 30; // and one that is flatter than this zooms only x.
  const REACH = 40; // How far past its ends a curve is still read.

  // For each curve, its point in view that is nearest to the pixel column `left`.
  function readings({ x, y, curves }, left, top) {
    return curves.flatMap((curve) => {
      let [row, gap] = [-1, Infinity];
      curve.x.forEach((value, at) => {
        const away = Math.hypot(x.pixel(value) - left, curve.dots ? y.pixel(curve.y[at]) - top : 0);
        if (away < gap && x.pixel(value) >= x.from - 1 && x.pixel(value) <= x.to + 1) [row, gap] = [at, away];
      });
      const isPast = !curve.dots && (left < x.pixel(curve.x[0]) - REACH || left > x.pixel(curve.x.at(-1)) + REACH);
      if (row < 0 || (isPast && curve.x.length > 1)) return [];
      const [cx, cy] = [x.pixel(curve.x[row]), y.pixel((curve.smooth ?? curve.y)[row])];
      return [{ curve, row, cx, cy, distance: Math.hypot(cx - left, (Number.isFinite(cy) ? cy : y.to) - top) }];
    });
  }

  function table(drawn, listed, nearest) {
    const along = (value) =>
      drawn.axis === "elapsed" ? trainreport.duration(value) : (drawn.names.get(value) ?? number(value, 6));
    const columns = [
      ["value", ({ curve, row }) => (curve.isEstimate?.(row) ? "≈ " : "") + number(curve.y[row], 5)],
      ["smoothed", ({ curve, row }) => curve.smooth && number(curve.smooth[row])],
      ["± 1 sd", ({ curve, row }) => curve.low && `${number(curve.low[row])} to ${number(curve.high[row])}`],
      [drawn.label, ({ curve, row }) => along(curve.x[row])],
      ["epoch", ({ curve, row }) => drawn.axis === "step" && curve.epoch && number(curve.epoch[row])],
    ].filter(([, text]) => listed.some(text));
    const rowOf = (one) =>
      html(
        "tr",
        { class: one === nearest && listed.length > 1 ? "nearest" : null },
        html(
          "td",
          {},
          html("i", { class: `swatch ${trainreport.colourClass(one.curve.colour)}` }),
          one.curve.nameAt?.(one.row) ?? one.curve.name,
        ),
        columns.map(([, text]) => html("td", { class: "num" }, text(one))),
      );
    const head = html(
      "tr",
      {},
      html("td"),
      columns.map(([name]) => html("th", { class: "num" }, name)),
    );
    return html("table", {}, html("thead", {}, head), html("tbody", {}, listed.map(rowOf)));
  }

  // Rounds the ends to well under a pixel, which keeps links short. Null if floats cannot tell them apart.
  function rangeOf(scale, pixels) {
    const ends = pixels.map(scale.value).sort((a, b) => a - b);
    const digits = (end) =>
      Math.ceil(Math.log10(Math.abs(end) / Math.abs(scale.value(scale.pixel(end) + 1) - end))) + 2;
    const [low, high] = ends.map((end) => Number(end.toPrecision(clamp(digits(end) || 1, 1, 17))));
    return high - low > Math.abs(high) * 1e-12 ? [low, high] : null;
  }

  // `drawn()` gives what is now plotted in `area`; `change` takes new ranges; `single` a curve's key, or null.
  trainreport.pointer = (area, drawn, change, single) => {
    const layer = svg("svg", { class: "pointer", "aria-hidden": "true" });
    const tip = html("div", { class: "tip", role: "status" });
    let cursor = null; // The pixel column that is being read.
    let stop = null; // The place among `stopsOf` that the keyboard has reached.
    let start = null; // Where a drag began.

    function clear() {
      [cursor, stop, start] = [null, null, null];
      layer.replaceChildren();
      tip.replaceChildren();
      single(null);
    }

    // `wanted` is the curve to prefer, of dots that lie on one another.
    function read(left, top, wanted) {
      const { x, y, curves, marks } = drawn();
      [cursor, stop] = [left, null];
      const found = readings(drawn(), left, top).sort(
        (a, b) => (b.curve === wanted) - (a.curve === wanted) || a.distance - b.distance,
      );
      const isScatter = curves.every((curve) => curve.dots);
      const most = matchMedia(NARROW).matches ? MOST_ROWS_NARROW : MOST_ROWS;
      const listed = found.slice(0, isScatter ? 1 : most).sort((a, b) => b.curve.y[b.row] - a.curve.y[a.row]);
      const dot = ({ curve, cx, cy }) =>
        cy >= y.to && cy <= y.from && svg("circle", { class: trainreport.colourClass(curve.colour), cx, cy, r: 4.5 });
      layer.replaceChildren(svg("g", {}, svg("line", { x1: left, x2: left, y1: y.to, y2: y.from }), listed.map(dot)));
      const notes = marks
        .filter((mark) => Math.abs(x.pixel(mark.x) - left) < 8)
        .slice(0, 4)
        .map((mark) => mark.label);
      if (!isScatter && found.length > most) notes.push(`The nearest ${most} of ${found.length}`);
      tip.replaceChildren(
        ...(listed.length ? [table(drawn(), listed, found[0])] : []),
        ...notes.map((note) => html("p", {}, note)),
      );
      const beside = left + 16 + tip.offsetWidth < area.clientWidth ? left + 16 : left - 16 - tip.offsetWidth;
      tip.style.setProperty("--left", `${Math.max(beside, 0)}px`);
      const isHigh = top < (y.from + y.to) / 2; // The tip keeps to the other half, clear of what is being looked at.
      tip.style.setProperty("--top", `${isHigh ? Math.max(y.from - tip.offsetHeight - 12, 0) : y.to + 12}px`);
      const isCrowded = !isScatter && curves.filter((curve) => !curve.faint).length > 3;
      single(isCrowded && found[0]?.distance < 14 ? found[0].curve.keys[0] : null);
    }

    function placeOf(event) {
      const [{ x, y }, box] = [drawn(), area.getBoundingClientRect()];
      return [clamp(event.clientX - box.left, x.from, x.to), clamp(event.clientY - box.top, y.to, y.from)];
    }

    function selection(event) {
      const [{ y }, [left, top]] = [drawn(), placeOf(event)];
      const isFlat = Math.abs(top - start[1]) < FLAT;
      return {
        across: [start[0], left],
        down: isFlat ? [y.to, y.from] : [start[1], top],
        isFlat,
        isClick: Math.abs(left - start[0]) < CLICK,
      };
    }

    function zoom(across, down) {
      const xrange = rangeOf(drawn().x, across);
      if (xrange) change({ xrange, yrange: down ? rangeOf(drawn().y, down) : null });
    }

    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = placeOf(event);
      area.setPointerCapture(event.pointerId);
      read(...start);
    });
    area.addEventListener("pointermove", (event) => {
      if (!start || selection(event).isClick) return read(...placeOf(event));
      const { across, down } = selection(event);
      const [width, height] = [across, down].map(([a, b]) => Math.abs(a - b));
      tip.replaceChildren();
      layer.replaceChildren(svg("rect", { x: Math.min(...across), y: Math.min(...down), width, height }));
    });
    area.addEventListener("pointerup", (event) => {
      const chosen = start && selection(event);
      start = null;
      if (chosen && !chosen.isClick) zoom(chosen.across, chosen.isFlat ? null : chosen.down);
    });
    area.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && clear()); // A tap's reading stays.
    area.addEventListener("pointercancel", clear);
    area.addEventListener("blur", clear);
    area.addEventListener("dblclick", () => change({ xrange: null, yrange: null }));

    // Where the keyboard stops, from left to right: at each point of the longest curve, or at every dot.
    function stopsOf({ curves }) {
      const dots = curves.flatMap((curve) => (curve.dots ? Array.from(curve.x, (x, at) => ({ x, curve, at })) : []));
      const longest = curves.reduce((a, b) => (!b.dots && b.x.length > a.length ? b.x : a), []);
      const stops = longest.length ? [...new Set(longest)].map((x) => ({ x })) : dots;
      return stops.sort((a, b) => a.x - b.x || a.curve.y[a.at] - b.curve.y[b.at]);
    }

    function stopAt(stops, place) {
      const { x, y } = drawn();
      const { curve, at } = stops[place];
      read(x.pixel(stops[place].x), curve ? y.pixel(curve.y[at]) : y.to, curve);
      stop = place;
    }

    // Past the edge of a zoomed view, the view follows.
    function walk(by) {
      const [{ x }, stops] = [drawn(), stopsOf(drawn())];
      if (!stops.length) return;
      const upTo = (value) => trainreport.lastUpTo(stops.map((one) => one.x), value);
      const edge = by > 0 ? upTo(x.low) - (stops[upTo(x.low)].x >= x.low) : upTo(x.high) + 1;
      const place = clamp((stop ?? (cursor === null ? edge : upTo(x.value(cursor)))) + by, 0, stops.length - 1);
      const left = x.pixel(stops[place].x);
      const beyond = left - clamp(left, x.from, x.to);
      if (Math.abs(beyond) > 0.5 && Number.isFinite(beyond)) {
        const shift = beyond + (Math.sign(beyond) * (x.to - x.from)) / 4;
        zoomWithin(x.from + shift, x.to + shift);
      }
      stopAt(stopsOf(drawn()), place);
    }

    // The view is moved, and if need be cut, so that it stays within the data.
    function zoomWithin(from, to) {
      const [first, last] = drawn().full.map(drawn().x.pixel);
      if (to - from >= last - first - 0.5) return change({ xrange: null, yrange: null });
      const shift = Math.max(first - from, 0) + Math.min(last - to, 0);
      zoom([from + shift, to + shift]);
    }

    function zoomAround(factor) {
      const [{ x }, place] = [drawn(), stop];
      const [centre, value] = cursor === null ? [(x.from + x.to) / 2] : [cursor, x.value(cursor)];
      zoomWithin(...[x.from, x.to].map((end) => centre + (end - centre) * factor));
      if (place !== null) stopAt(stopsOf(drawn()), place);
      else if (value !== undefined) read(drawn().x.pixel(value), drawn().y.to);
    }

    area.addEventListener("keydown", (event) => {
      const stride = event.shiftKey ? 20 : 1;
      const action = {
        ArrowLeft: () => walk(-stride),
        ArrowRight: () => walk(stride),
        Home: () => walk(-Infinity),
        End: () => walk(Infinity),
        "+": () => zoomAround(0.5),
        "=": () => zoomAround(0.5),
        "-": () => zoomAround(2),
        0: () => change({ xrange: null, yrange: null }),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });

    area.append(layer, tip);
    return { clear };
  };
})();
