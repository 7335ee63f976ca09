// The view that can be turned.
"use strict";

const LARGEST_MOTION = 0.08; // as a share of the part's size, at the usual scale

const FIELD_COLORS = [ "#4169e1", "#3fb6e8", "#4fd08a", "#e9e04a", "#f59331", "#d7191c" ];

function evenScale(colors) { return colors.map((color, k) => [k / (colors.length - 1), color]); }

class View {
  constructor(run) {
    this.run = run;
    this.surfaces = run.views.map(view => new Surface(view));
    this.surface = this.surfaces.at(this.surfaces[0].mode ? 0 : -1);
    this.phase = 1; // of a mode's swing
    this.colorings = this.surface.colorings();
    this.coloring = this.colorings.find(coloring => coloring.array?.is_first) ?? this.colorings[0];
    this.picked = null;
    this.scale = 0;
    this.gain = 1;
    this.marksExtremes = true;
    this.scene = element("div", {className : "scene", id : "picture"});
    this.pointer = element("div", {className : "pointer", id : "pointer", hidden : true});
    this.legend = element("div", {className : "legend", id : "legend"});
  }

  section() {
    const stage = element("div", {className : "stage", onmouseleave : () => { this.pointer.hidden = true; }},
                          this.scene, this.pointer);
    stage.addEventListener("mousemove", event => {
      const frame = stage.getBoundingClientRect();
      Object.assign(this.pointer.style,
                    {left : `${event.clientX - frame.left + 14}px`, top : `${event.clientY - frame.top + 14}px`});
    }, true);
    queueMicrotask(() => this.draw().then(() => this.listen()));
    return section(
        "view", "View", this.controls(), stage, this.legend,
        remark(`Drag to turn, scroll to zoom, and point at a face for its names.${
            this.surfaces.some(surface => surface.simplified)
                ? " The picture is simplified to keep this file small, so it may miss narrow peaks. The numbers above are of the whole mesh."
                : ""}`));
  }

  controls() {
    const change = action => (...values) => {
      action(...values);
      this.draw();
    };
    const times = this.surfaces.map(surface => formatNumber(surface.time));
    return element("div", {className : "controls"},
                   menu("field", "Show", this.colorings.map(coloring => coloring.title),
                        this.colorings.indexOf(this.coloring), change(index => {
                          [this.coloring, this.picked] = [ this.colorings[index], null ];
                        })),
                   this.surface.time !== undefined && menu("time", "Time", times, times.length - 1,
                                                           change(index => { this.surface = this.surfaces[index]; })),
                   this.surface.mode && this.modeControls(change), this.surface.motion && this.motionControl(),
                   this.run.headlines && !this.surface.mode &&
                       element("label", {}, element("input", {
                                 type : "checkbox",
                                 id : "extremes",
                                 checked : true,
                                 onchange : change(event => { this.marksExtremes = event.target.checked; })
                               }),
                               "Extremes"));
  }

  // Each mode has its own array, so the coloring is chosen anew. Its swing is drawn as large as the first one's.
  modeControls(change) {
    const values = this.run.headlines.filter(result => /^(modes|buckling)\./.test(result.key));
    const titles = this.surfaces.map(({mode}) => `${mode}: ${formatNumber(values[mode - 1].value)}`);
    const peak = surface => surface.motion ? rangeOf(surface.map(v => surface.length(v, surface.motion)))[1] : 1;
    const choose = index => {
      const shown = this.colorings.indexOf(this.coloring);
      this.surface = this.surfaces[index];
      this.gain = peak(this.surfaces[0]) / peak(this.surface);
      this.colorings = this.surface.colorings();
      this.coloring = this.colorings[shown];
    };
    const toggle = element("input", {type : "checkbox", id : "animate", onchange : () => this.swing(toggle)});
    return [
      menu("mode", "Mode", titles, 0, change(choose)), this.surface.motion && element("label", {}, toggle, "Animate")
    ];
  }

  async swing(toggle) {
    for (let step = 1; toggle.checked && toggle.isConnected; step++) {
      this.phase = Math.cos(step * Math.PI / 10);
      await this.draw();
      await new Promise(resume => setTimeout(resume, 50));
    }
    this.phase = 1;
    if (toggle.isConnected) this.draw();
  }

  motionControl() {
    const largest = rangeOf(this.surface.map(v => this.surface.length(v, this.surface.motion)))[1];
    const usual = largest > 0 ? Number((LARGEST_MOTION * this.surface.size / largest).toPrecision(1)) : 1;
    const scales = [...new Set([ 0, 1, usual / 2, usual, 2 * usual ]) ].sort((a, b) => a - b);
    this.scale = usual;
    const title = scale => scale === 0 ? "undeformed" : scale === 1 ? "true to scale" : `× ${formatNumber(scale)}`;
    return menu("deformation", "Deformation", scales.map(title), scales.indexOf(this.scale), index => {
      this.scale = scales[index];
      this.draw();
    });
  }

  // All times share one range, so that their colors can be compared.
  fieldColors() {
    const valuesOf = surface => surface.map(v => this.coloring.valueAt(surface, v));
    const [low, highest] =
        rangeOf((this.surface.mode ? [ this.surface ] : this.surfaces).flatMap(surface => rangeOf(valuesOf(surface))));
    const peaks = (this.run.headlines ?? []).filter(result => result.array === this.coloring.array.name);
    // A singular peak would leave all the rest in one color.
    const regular = this.coloring.array.components.length === 0 && peaks.some(result => result.singular) &&
                    peaks.find(result => !result.singular);
    const high = regular ? Math.min(highest, regular.value) : highest;
    this.legend.replaceChildren();
    return {
      values : valuesOf(this.surface).map(value => Number.isFinite(value) ? value : low),
      colorscale : evenScale(FIELD_COLORS),
      cmin : low,
      cmax : high > low ? high : low + (Math.abs(low) || 1),
      showscale : true,
      colorbar : {
        title : {text : this.coloring.title + (high < highest ? ", cut off at singular places" : ""), side : "right"},
        exponentformat : "e",
        thickness : 16,
        len : 0.8
      }
    };
  }

  groupColors() {
    const {kind} = this.coloring, {present, ofPatches} = this.surface.groupsOfPatches(kind, this.picked);
    const shades = new Map(present.map((member, k) => [member, 1 + k % GROUP_COLORS.length])),
          palette = [ NO_GROUP_COLOR, ...GROUP_COLORS ];
    this.legend.replaceChildren(...present.map(member => {
      const button = element("button", {
        onclick : () => {
          this.picked = this.picked === member ? null : member;
          this.draw();
        }
      },
                             this.surface.names[kind][member]);
      button.style.borderLeftColor = palette[shades.get(member)];
      button.setAttribute("aria-pressed", this.picked === member);
      return button;
    }));
    return {
      values : this.surface.map(v => shades.get(ofPatches[this.surface.entry(v, 3)]) ?? 0),
      cmin : 0,
      cmax : palette.length - 1,
      colorscale : evenScale(palette),
      showscale : false
    };
  }

  traces([ x, y, z ]) {
    const {corners, triangles} = this.surface,
                    {values, ...colors} = this.coloring.kind ? this.groupColors() : this.fieldColors();
    const [i, j, k] =
        [ 0, 1, 2 ].map(corner => Int32Array.from({length : triangles}, (_, t) => corners[3 * t + corner]));
    const lighting = {
      ambient : this.surface.isFlat ? 1 : 0.62,
      diffuse : this.surface.isFlat ? 0 : 0.55,
      specular : 0,
      fresnel : 0,
      facenormalsepsilon : 0,
      vertexnormalsepsilon : 0
    };
    const mesh = {
      type : "mesh3d",
      x,
      y,
      z,
      i,
      j,
      k,
      intensity : values,
      ...colors,
      flatshading : true,
      lighting,
      lightposition : {x : 3e4, y : 6e4, z : 1e5},
      hoverinfo : "none"
    };
    // Each segment is its two ends and a gap.
    this.lineVertices =
        [...corners.subarray(3 * triangles) ].flatMap((vertex, end) => end % 2 ? [ vertex, null ] : [ vertex ]);
    const along = (numbers, gap) => this.lineVertices.map(vertex => vertex === null ? gap : numbers[vertex]);
    const line = {
      type : "scatter3d",
      mode : "lines",
      x : along(x, null),
      y : along(y, null),
      z : along(z.map(height => height + 1e-3 * this.surface.size), null),
      hoverinfo : "none",
      line : triangles > 0 && !this.coloring.kind ? {color : "#1d2733", width : 2}
                                                  : {color : along(values, colors.cmin), width : 9, ...colors}
    };
    return [ triangles > 0 && mesh, this.lineVertices.length > 0 && line ].filter(Boolean);
  }

  // The summary's extremes are of the last state, and of the whole body.
  annotations() {
    const {array, isWhole} = this.coloring;
    const isMarked = result => result.at && result.array === array?.name && (isWhole || array.components.length > 3);
    const shown =
        this.marksExtremes && array && this.surface === this.surfaces.at(-1) ? this.run.headlines.filter(isMarked) : [];
    return shown.map((result, k) => {
      const [x, y, z] = this.surface.movedPoint(result.at, this.scale);
      const text = `${plotText(result.title)}: ${formatNumber(result.value, 4)}${result.singular ? " (singular)" : ""}`;
      return {
        x,
        y,
        z,
        text,
        ax : k % 2 ? -70 : 70,
        ay : k % 2 ? 70 : -70,
        arrowhead : 6,
        arrowwidth : 1.2,
        bgcolor : "rgba(255,255,255,0.9)",
        bordercolor : "#1d2733",
        borderpad : 3
      };
    });
  }

  draw() {
    const {isFlat, size, mode} = this.surface;
    const at =
        phase => [0, 1, 2].map(d => this.surface.map(v => this.surface.position(v, d, phase * this.gain * this.scale)));
    // The frame holds both ends of a mode's swing, so that it stands still.
    const positions = at(this.phase), ends = mode ? [ at(1), at(-1) ] : [ positions ];
    const ranges = [ 0, 1, 2 ]
                       .map(d => rangeOf(ends.flatMap(end => rangeOf(end[d]))))
                       .map(([ low, high ]) => [low - 0.02 * size, high + 0.02 * size]);
    const [x, y, z] = ranges.map(([ low, high ]) => (isFlat ? 2.1 : 1.75) * (high - low) / size);
    const axis = d => ({
      range : ranges[d],
      visible : !isFlat || d < 2,
      showspikes : false,
      nticks : 5,
      exponentformat : "e",
      zeroline : false,
      tickfont : {size : 10},
      color : "#5b6877"
    });
    const camera = isFlat ? {eye : {x : 0, y : 0, z : 2.75}, up : {x : 0, y : 1, z : 0}}
                          : {eye : {x : 1.25, y : -1.6, z : 1.1}, center : {x : 0, y : 0, z : -0.1}};
    const scene = {
      xaxis : axis(0),
      yaxis : axis(1),
      zaxis : axis(2),
      aspectmode : "manual",
      aspectratio : {x, y, z},
      camera,
      dragmode : isFlat ? "orbit" : "turntable",
      annotations : this.annotations()
    };
    return Plotly.react(this.scene, this.traces(positions),
                        {scene, margin : {l : 0, r : 0, t : 0, b : 0}, showlegend : false, uirevision : "kept"},
                        PLOT_CONFIG);
  }

  listen() {
    this.scene.on("plotly_unhover", () => { this.pointer.hidden = true; });
    this.scene.on("plotly_hover", ({points : [ point ]}) => {
      const vertex = point.data.type === "mesh3d" ? point.pointNumber : this.lineVertices[point.pointNumber];
      if (!Number.isInteger(vertex)) return;
      const at = [ 0, 1, 2 ]
                     .slice(0, this.surface.isFlat ? 2 : 3)
                     .map(d => this.surface.position(vertex, d, 0))
                     .map(x => Math.abs(x) < 1e-6 * this.surface.size ? 0 : x);
      const value = this.coloring.array
                        ? `${this.coloring.title} ${formatNumber(this.coloring.valueAt(this.surface, vertex), 4)} `
                        : "";
      this.pointer.textContent =
          [...this.surface.describePatch(vertex), `${value}at ${formatValue(at, 4)}` ].join("\n");
      this.pointer.hidden = false;
    });
  }
}
