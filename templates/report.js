// Hover, click and search. The page is whole without this script. Users' text enters only as text nodes.
(async () => {
  const MOST_ROWS = 50;
  const number = (value) => value.toLocaleString("en");

  async function unpack(id) {
    const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (c) => c.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children);
    return node;
  }

  function duration(seconds) {
    let text = "";
    for (const [unit, size] of [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]]) {
      if (seconds >= size) text += Math.floor(seconds / size) + unit;
      seconds %= size;
    }
    return text || "0s";
  }

  const shortTime = (iso) => iso.slice(0, 19).replace("T", " ").replace(/:00$/, "");

  // A column is its title, whether it holds figures, and what it shows for a row.
  function table(columns, rows) {
    const line = (tag, text) =>
      element("tr", "", ...columns.map((column) => element(tag, column[1] ? "n" : "", text(column))));
    const body = rows.map((row) => line("td", (column) => column[2](row)));
    const head = element("thead", "", line("th", (column) => column[0]));
    return element("div", "scroll", element("table", "rows", head, element("tbody", "", ...body)));
  }

  const [data, jobs] = await Promise.all([unpack("slice-data"), unpack("job-data")]);
  const cell = (key, job) => jobs[key].values[jobs[key].codes[job]];
  const groupTitle = document.getElementById("jobs").dataset.group;
  const given = (key) => jobs[key].values.some(Boolean);

  function figures(slice) {
    const line = (title, figure, text) => {
      const over = slice[figure] > data.limits[figure];
      return element("p", over ? "over" : "", title + (over ? ", over the limit" : ""), element("b", "", text));
    };
    return [
      element("strong", "", slice.name + (slice.partial ? " (partial)" : "")),
      line("Starts", "starts", number(slice.starts)),
      line("Peak running", "peak_running", number(slice.peak_running)),
      line("Busy", "busy_seconds", duration(slice.busy_seconds)),
    ];
  }

  function groupShares(values) {
    return values.flatMap((value, group) => {
      const swatch = element("i", "");
      swatch.style.background = data.colours[group];
      const name = element("span", "", swatch, data.groups[group]);
      return value && values.length > 1 ? [element("p", "group", name, element("b", "", number(value)))] : [];
    });
  }

  function showMembers(panel, slice, running) {
    const frame = running ? slice.running : slice.starting;
    const total = running ? slice.peak_running : slice.starts;
    const title = running
      ? `${number(total)} running at ${shortTime(frame.from)}`
      : `${number(total)} starting in ${slice.name}`;
    const close = element("button", "", "Close");
    close.onclick = () => (panel.hidden = true);
    panel.replaceChildren(element("h3", "", title, close));
    const columns = [
      ["Job", false, ([job]) => jobs.name[job]],
      ...(given("group") ? [[groupTitle, false, ([job]) => cell("group", job)]] : []),
      ["First start", true, ([, , wall]) => shortTime(new Date(wall * 1000).toISOString())],
      ["Runs", true, ([, runs]) => number(runs)],
      ["Duration", true, ([job]) => duration(jobs.duration[job])],
    ];
    if (frame.members.length) panel.append(table(columns, frame.members));
    const rest = total - frame.members.reduce((sum, [, runs]) => sum + runs, 0);
    if (rest) {
      const command = data.command.replace("--from {from} --to {to}", `--from ${frame.from} --to ${frame.to}`);
      const all = command ? [" All of them: ", element("code", "", command + (running ? " --running" : ""))] : [];
      panel.append(element("p", "hint", `The longest jobs come first; ${number(rest)} more runs are not listed.`, ...all));
    }
    panel.hidden = false;
    panel.scrollIntoView({ block: "nearest" });
  }

  function enliven(drawing) {
    const kind = drawing.closest("figure").dataset.kind;
    const chart = data.charts[kind];
    const upright = kind !== "horizontal-bar";
    const slices = chart.edges.at(-1);
    const plot = drawing.querySelector(".plot");
    const cursor = element("div", "cursor");
    const tip = element("div", "tip");
    let bar = -1;
    tip.setAttribute("role", "status");
    plot.append(cursor, tip);
    plot.tabIndex = 0;

    function point(chosen) {
      bar = Math.max(0, Math.min(chosen, chart.slices.length - 1));
      const [from, to] = [chart.edges[bar], chart.edges[bar + 1]].map((edge) => (100 * edge) / slices);
      cursor.style.inset = upright ? `0 ${100 - to}% 0 ${from}%` : `${from}% 0 ${100 - to}% 0`;
      const beside = from < 50 ? `0 auto auto ${to}%` : `0 ${100 - from}% auto auto`;
      tip.style.inset = upright ? beside : from < 50 ? `${to}% 0 auto auto` : `auto 0 ${100 - from}% auto`;
      tip.replaceChildren(...figures(data.slices[chart.slices[bar]]), ...groupShares(chart.values[bar]));
      plot.classList.add("pointed");
    }

    function pointAt(event) {
      const box = plot.getBoundingClientRect();
      const part = upright ? (event.clientX - box.left) / box.width : (event.clientY - box.top) / box.height;
      point(chart.edges.findLastIndex((edge) => edge <= part * slices));
    }

    const open = () =>
      showMembers(drawing.closest("section").querySelector(".panel"), data.slices[chart.slices[bar]], kind === "area");
    plot.onpointermove = pointAt;
    plot.onpointerleave = plot.onblur = () => plot.classList.remove("pointed");
    plot.onclick = (event) => {
      pointAt(event);
      open();
    };
    plot.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
      if (step) point(bar + step);
      else if (event.key === "Enter" && bar >= 0) open();
      else return;
      event.preventDefault();
    };
  }

  function offerSearch() {
    const input = document.querySelector("#jobs input");
    const results = document.querySelector("#jobs .results");
    const when = (job) => cell("schedule", job) || cell("at", job);
    const columns = [
      ["Job", false, (job) => jobs.name[job]],
      ["Schedule", false, when],
      ...(given("group") ? [[groupTitle, false, (job) => cell("group", job)]] : []),
      ...(given("host") && groupTitle !== "Host" ? [["Host", false, (job) => cell("host", job)]] : []),
      ["Duration", true, (job) => duration(jobs.duration[job])],
      ["Runs", true, (job) => (cell("not_forecast", job) ? "not forecast" : number(jobs.runs[job]))],
    ];
    let texts;
    input.oninput = () => {
      const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
      if (!words.length) return results.replaceChildren();
      texts ??= jobs.name.map((name, job) => [name, when(job), cell("group", job), cell("host", job)].join("\n").toLowerCase());
      const found = [...texts.keys()].filter((job) => words.every((word) => texts[job].includes(word)));
      const cut = found.length > MOST_ROWS ? `; the ${MOST_ROWS} longest are shown` : "";
      results.replaceChildren(element("p", "hint", `${number(found.length)} found${cut}.`));
      if (found.length) results.append(table(columns, found.slice(0, MOST_ROWS)));
    };
  }

  document.querySelectorAll(".drawing").forEach(enliven);
  offerSearch();
  document.body.classList.add("live");
})();
