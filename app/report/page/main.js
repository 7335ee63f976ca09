// Puts the page together. The answer and the warnings are there before the plotting library has loaded.
"use strict";

function problemSection(text) { return section("problem", "Problem file", element("pre", {}, text)); }

function detailsOf(run) {
  return [
    ...run.notes.map(remark), run.views.some(view => view.rows) && new View(run).section(), loadsSection(run),
    run.cad && partSection(run.cad), run.loading && loadingSection(run), run.history && historySection(run.history),
    Object.keys(run.lines ?? {}).length > 0 && linesSection(run.lines)
  ];
}

function caseChooser(cases) {
  const details = element("div", {});
  const show = index => {
    const {run} = cases[index];
    details.querySelectorAll(".js-plotly-plot").forEach(node => Plotly.purge(node));
    details.replaceChildren(element("div", {}, remark(describeRun(run)), detailsOf(run), answerSection(run)));
    details.querySelector("#answer h2").append(` of ${cases[index].folder}`);
  };
  show(0);
  return section("one-case", "One case",
                 element("div", {className : "controls"}, menu("case", "Case", cases.map(one => one.folder), 0, show)),
                 details);
}

async function loadPlotly() {
  const archive = new Blob([ decodeBase64(document.getElementById("plotly").textContent) ]);
  const source = await new Response(archive.stream().pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(element("script", {textContent : source}));
}

async function showReport() {
  const data = JSON.parse(document.getElementById("data").textContent), {run, cases} = data;
  const add = (...parts) => document.querySelector("main").append(element("div", {}, ...parts));
  document.title = data.title;
  add(element("h1", {}, data.title));
  if (cases)
    add(remark(`${cases.length} cases`), casesSection(data), warningsSection(warningsOfCases(cases)));
  else
    add(remark(describeRun(run)), run.summary && answerSection(run),
        warningsSection((run.summary?.warnings ?? run.warnings ?? []).map(warning => warningBox(warning))));
  await loadPlotly();
  const withResults = cases?.filter(one => one.run);
  add(cases ? [ withResults.length > 0 && caseChooser(withResults), sweepSection(data) ] : detailsOf(run),
      problemSection(data.problem ?? run.problem),
      remark(`Written by Tessera ${data.version}. Drawn by plotly.js ${
          Plotly.version}, © Plotly, Inc., under the MIT license.`));
  document.body.dataset.state = "ready";
}

showReport();
