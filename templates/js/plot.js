// Draws the explorer's curves as SVG, on axes that fit the view.
(() => {
  "use strict";
  const { svg, scale, clamp, lastUpTo } = trainreport;
  const FEW_POINTS = 60; // Up to here, each point in view gets a dot.
  const MANY_POINTS = 6000;
  const HUGE = 1e300;
  const colourClass = (colour) => (colour < 0 ? "cx" : `c${colour}`);

  // The bounds of some lists of numbers, widened by the share `pad`; null if no value can be drawn.
  function extent(lists, log, pad) {
    let [low, high] = [Infinity, -Infinity];
    for (const values of lists) {
      for (const value of values) {
        if (Number.isFinite(value) && (!log || value > 0)) [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    }
    if (low > high) return null;
    if (log) [low, high] = [Math.log10(low), Math.log10(high)];
    [low, high] = [low, high].map((end) => clamp(end, -HUGE, HUGE));
    const margin = high - low > Math.abs(high) * 1e-12 ? (high - low) * pad : (log ? 0 : Math.abs(high) / 10) || 1;
    return [low - margin, high + margin].map((end) => (log ? 10 ** clamp(end, -300, 300) : end));
  }

  function ranges(chart, view, curves) {
    const usable = (range, log) => (range && (!log || range[0] > 0) ? range : null);
    const xs = curves.map((curve) => curve.x);
    const whole = chart.x.ticks ? usable([chart.x.low, chart.x.high], view.logx) : null;
    const full = whole ?? extent(xs, view.logx, 0) ?? [1, 10];
    const x = usable(view.xrange, view.logx) ?? full;
    const inView = (curve, values) => {
      const inside = values?.filter((_, at) => curve.x[at] >= x[0] && curve.x[at] <= x[1]) ?? [];
      // Zoomed in between the points of a sparse curve, the line to their neighbours is all there is to see.
      const passes = values && !curve.dots && inside.length < 2 && curve.x[0] < x[1] && curve.x.at(-1) > x[0];
      return passes ? values.slice(Math.max(lastUpTo(curve.x, x[0]), 0), lastUpTo(curve.x, x[1]) + 2) : inside;
    };
    const drawnOf = ({ y, low, high }) => [y, low, high];
    const lists = curves.flatMap((curve) => drawnOf(curve.trend ?? curve).map((values) => inView(curve, values)));
    const bulk = view.outliers
      ? null
      : lists.map((values) => values.filter((y) => y >= chart.y.low && y <= chart.y.high));
    const fitted = (bulk && extent(bulk, view.logy, 0.05)) ?? extent(lists, view.logy, 0.05) ?? [1, 10];
    return [x, usable(view.yrange, view.logy) ?? fitted, full];
  }

  // The rows that are in view, and one more on each side so that lines reach the edges.
  function rowsOf(curve, x) {
    const [first, last] = curve.dots
      ? [0, curve.x.length - 1]
      : [lastUpTo(curve.x, x.low), lastUpTo(curve.x, x.high) + 1];
    const start = Math.max(curve.x.indexOf(curve.x[first]), 0);
    const rows = Array.from({ length: Math.min(last, curve.x.length - 1) - start + 1 }, (_, at) => start + at);
    return curve.dots || rows.length < MANY_POINTS ? rows : outermost(rows, curve, x);
  }

  // Of each pixel column its ends, its extremes and its first gap, which draw the same picture.
  function outermost(rows, { x: places, y }, x) {
    return [...Map.groupBy(rows, (row) => Math.round(x.pixel(places[row]))).values()].flatMap((own) => {
      const finite = own.filter((row) => Number.isFinite(y[row]));
      const extremes = [1, -1].map((sign) => finite.reduce((a, b) => (sign * y[b] > sign * y[a] ? b : a), finite[0]));
      const kept = new Set([own[0], ...extremes, own.find((row) => !Number.isFinite(y[row])), own.at(-1)]);
      return [...kept].filter((row) => row !== undefined).sort((a, b) => a - b);
    });
  }

  function curveShapes(curve, x, y, isCrowded) {
    const rows = rowsOf(curve, x);
    // On a log axis, zero and less lie far below the floor.
    const height = (value) => clamp(y.pixel(value) || (Number.isNaN(y.pixel(value)) ? 1e5 : 0), -1e5, 1e5).toFixed(1);
    const place = (row) => clamp(x.pixel(curve.x[row]), -1e6, 1e6).toFixed(1);
    const has = (values, row) => Number.isFinite(values[row]) && Number.isFinite(x.pixel(curve.x[row]));
    const point = (values, row) => `${place(row)} ${height(values[row])}`;
    const joined = (values) =>
      rows
        .map((row, at) =>
          !has(values, row) ? "" : at && has(values, rows[at - 1]) ? `L${point(values, row)}` : `M${point(values, row)}h0`,
        )
        .join("");
    const path = (name, d, dashes) => d && svg("path", { class: name, d, "stroke-dasharray": dashes });
    const { low, high } = curve.trend ?? curve;
    const known = rows.filter((row) => has(curve.y, row));
    // One sign for every few pixels, along an edge.
    const signs = (flagged, top, shape) =>
      [...new Set(flagged.map((row) => Math.round(place(row) / 4) * 4))]
        .filter(Number.isFinite)
        .map((left) => `M${left} ${top}${shape}`)
        .join("");
    const edge = curve.low &&
      known.length && [
        ...known.map((row) => point(high, row)),
        ...known.map((row) => point(low, row)).reverse(),
      ];
    const isDotted = curve.dots || (!curve.faint && !curve.low && rows.length <= (isCrowded ? 1 : FEW_POINTS));
    const isFlagged = !curve.faint && curve.colour >= 0;
    return [
      edge && path("band", `M${edge.join("L")}z`),
      curve.smooth && !curve.trend && curve.colour >= 0 && path("raw", joined(curve.y)),
      !curve.dots &&
        path(
          `line${curve.dashed ? " dashed" : ""}${curve.faint ? " faint" : ""}`,
          joined(curve.smooth ?? curve.y),
          curve.dashes,
        ),
      isDotted && path(curve.smooth ? "dots raw" : "dots", known.map((row) => `M${point(curve.y, row)}h0`).join("")),
      isFlagged &&
        path(
          "clipped",
          signs(
            known.filter((row) => curve.y[row] > y.high),
            y.to,
            "l4 7h-8z",
          ),
        ),
      isFlagged &&
        path(
          "clipped",
          signs(
            known.filter((row) => curve.y[row] < y.low),
            y.from,
            "l4-7h-8z",
          ),
        ),
      !curve.faint &&
        path(
          "nonfinite",
          signs(
            rows.filter((row) => !Number.isFinite(curve.y[row])),
            y.to + 2,
            "m-3 0l6 6m0-6l-6 6",
          ),
        ),
    ];
  }

  // Marks are placed on the static chart's x axis. The longest line carries them over to another.
  function marksOf(chart, view) {
    const guide = chart.lines.filter((line) => line[view.x] && !line.faint).sort((a, b) => b.n - a.n)[0];
    if (!guide) return [];
    const moved = (x) => trainreport.interpolated(guide.x, guide[view.x], clamp(x, guide.x[0], guide.x.at(-1)));
    return chart.marks.map((mark) => ({ ...mark, x: guide.x === guide[view.x] ? mark.x : moved(mark.x) }));
  }

  // A range on one x axis, as the same stretch of training on another.
  function carried(chart, range, from, to) {
    const guide = chart.lines.filter((line) => line[from] && line[to] && !line.faint).sort((a, b) => b.n - a.n)[0];
    if (!range || !guide) return null;
    const along = guide[from];
    const [low, high] = range.map((end) => trainreport.interpolated(along, guide[to], clamp(end, along[0], along.at(-1))));
    return low < high ? [low, high].map((end) => Number(end.toPrecision(7))) : null;
  }

  function markShape(mark, x, y) {
    const [left, top] = [x.pixel(mark.x), mark.y == null ? y.from : y.pixel(mark.y)];
    const attributes = { class: `mark ${mark.kind}` };
    if (!Number.isFinite(left + top)) return null;
    if (mark.kind === "checkpoint" || mark.kind === "chosen")
      return svg("path", { ...attributes, d: `M${left} ${y.from - 9}l3.5 4-3.5 4-3.5-4z` });
    if (mark.y != null) return svg("circle", { ...attributes, cx: left, cy: top, r: 6 });
    return svg("line", { ...attributes, x1: left, x2: left, y1: y.to, y2: y.from });
  }

  // Fills `canvas`, and returns what the pointer needs: the scales, curves and marks.
  function plot(canvas, chart, view) {
    const { width, height } = canvas.getBoundingClientRect();
    const curves = trainreport.curvesOf(chart, view);
    const [xRange, yRange, full] = ranges(chart, view, curves);
    const y = scale(yRange, [height - 40, 8], { log: view.logy });
    const left = 14 + 7.2 * Math.max(4, ...y.ticks(48).map((tick) => tick.text.length));
    const x = scale(xRange, [left, width - 18], { log: view.logx, kind: view.x });
    const names = new Map(chart.x.ticks);
    const named = [...names]
      .map(([value, text]) => ({ value, text }))
      .filter(({ value }) => value >= x.low && value <= x.high);
    if (named.length) x.ticks = () => named;
    const marks = marksOf(chart, view).filter((mark) => mark.x >= x.low && mark.x <= x.high);
    // Grey curves go underneath.
    for (const curve of curves)
      curve.node = svg("g", { class: colourClass(curve.colour) }, curveShapes(curve, x, y, curves.length > 8));
    const layers = [...curves].sort((a, b) => (a.colour >= 0) - (b.colour >= 0)).map((curve) => curve.node);
    const box = { x: x.from - 4, y: y.to, width: Math.max(x.to - x.from + 8, 0), height: Math.max(y.from - y.to, 0) };
    canvas.replaceChildren(
      trainreport.axes(x, y, chart.axes[view.x]),
      svg(
        "svg",
        { ...box, viewBox: Object.values(box).join(" ") },
        svg("g", { class: "curves" }, layers),
        marks.map((mark) => markShape(mark, x, y)),
      ),
    );
    if (!curves.length)
      canvas.append(
        svg("text", { class: "nothing", x: "50%", y: "45%", "text-anchor": "middle" }, "No curve is switched on"),
      );
    chart.categories.forEach((name, place) => names.set(place, name));
    return { x, y, full, curves, marks, names, axis: view.x, label: chart.axes[view.x] };
  }

  Object.assign(trainreport, { plot, carried, colourClass });
})();
