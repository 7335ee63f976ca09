// Small builders for the page. Users' text only ever becomes a text node, never markup.
"use strict";

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(child => child !== null && child !== undefined && child !== false));
  return node;
}

function section(id, title, ...children) { return element("section", {id}, element("h2", {}, title), ...children); }

function remark(text) { return element("p", {className : "quiet"}, text); }

function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map(cell => element(tag, {}, cell)));
  const body = element("table", {}, row("th", headings), rows.map(cells => row("td", cells)));
  return element("div", {className : "scrolls"}, body);
}

// Returns the label. `choose` gets the index of the choice.
function menu(id, title, choices, first, choose) {
  const select = element("select", {id, onchange : () => choose(select.selectedIndex)},
                         choices.map(choice => element("option", {}, choice)));
  select.selectedIndex = first;
  return element("label", {}, title, select);
}

function magnitude(value) { return Array.isArray(value) ? Math.hypot(...value) : value; }

function formatNumber(number, digits = 5) {
  if (!Number.isFinite(number)) return "–";
  const size = Math.abs(number);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) return number.toExponential(digits - 1).replace(/\.?0+e/, "e");
  return String(Number(number.toPrecision(Math.max(digits, Math.floor(Math.log10(size)) + 1))));
}

// A component that is only the rounding of its vector is shown as 0.
function formatValue(value, digits = 5) {
  if (!Array.isArray(value)) return formatNumber(value, digits);
  const noise = 1e-9 * magnitude(value);
  return `(${
      value.map(part => formatNumber(part !== null && Math.abs(part) < noise ? 0 : part, digits)).join(",\u00a0")})`;
}

function formatCount(count) { return count.toLocaleString("en-US"); }

// As the problem file would have it on one line.
function formatSetting(setting) {
  if (Array.isArray(setting)) return `[${setting.map(formatSetting).join(", ")}]`;
  return setting !== null && typeof setting === "object" ? `{${formatPairs(setting)}}` : String(setting);
}

function formatPairs(settings) {
  return Object.entries(settings).map(([ key, value ]) => `${key}: ${formatSetting(value)}`).join(", ");
}

function capitalized(key) { return key[0].toUpperCase() + key.slice(1).replaceAll("_", " "); }

// Plotly reads some tags and entities in its labels.
function plotText(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function decodeBase64(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}
