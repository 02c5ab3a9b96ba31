// Draws the report's charts for the reader's screen and theme, and saves them as pictures.
const { run, headline, charts } = JSON.parse(document.getElementById("specs").textContent);
const NARROW = 600;
const FINGER = 30; // how far from a mark a tap may land
const darkness = matchMedia("screen and (prefers-color-scheme: dark)");
const OPTIONS = { renderer: "svg", actions: false };
const views = new Map();
let drawnFor;

function themed(spec) {
  const style = getComputedStyle(document.documentElement);
  const [paper, ink, line] = ["--paper", "--ink", "--line"].map((v) => style.getPropertyValue(v));
  const { config } = spec;
  config.background = paper;
  config.text = { ...config.text, color: ink };
  config.axis.gridColor = line;
  for (const guide of [config.axis, config.legend, config.header]) {
    guide.labelColor = guide.titleColor = ink;
  }
  return spec;
}

// Names get less room on a phone, and panels wrap.
function fitted(spec, room) {
  if (room >= NARROW) return spec;
  spec.config.axis.labelLimit = 120;
  spec.config.axis.labelFontSize = 11;
  spec.config.legend.columns = 2;
  spec.config.legend.labelLimit = room / 2 - 30;
  if (!spec.facet) {
    return { ...spec, width: room, autosize: { type: "fit-x", contains: "padding" } };
  }
  spec.columns = spec.spec.width < 170 ? 2 : 1;
  spec.spec.width = Math.min(spec.spec.width, spec.columns === 2 ? 140 : 260);
  return spec;
}

async function drawChart({ name, spec: original }, room) {
  const place = document.getElementById(name);
  const spec = fitted(themed(structuredClone(original)), room);
  const embed = async () => {
    views.get(name)?.finalize();
    const tooltip = { theme: darkness.matches ? "dark" : "light" };
    views.set(name, (await vegaEmbed(place, spec, { ...OPTIONS, tooltip })).view);
  };
  await embed();
  // Panels cannot fit themselves, and shrinking the whole would shrink the labels too.
  const excess = place.querySelector("svg").width.baseVal.value - room;
  if (spec.facet && excess > 0) {
    spec.spec.width = Math.max(100, spec.spec.width - Math.ceil(excess / spec.columns));
    await embed();
  }
}

async function draw() {
  const room = document.querySelector("main").clientWidth;
  const wanted = `${room} ${darkness.matches}`;
  if (!room || wanted === drawnFor) return;
  drawnFor = wanted;
  delete document.body.dataset.drawn;
  for (const chart of charts) {
    await new Promise((resume) => setTimeout(resume)); // so that the words can be read meanwhile
    await drawChart(chart, room);
  }
  document.body.dataset.drawn = room;
}

// A finger cannot hover, and is wider than a mark: a tap shows the values of the nearest.
function showNearest(event) {
  const place = event.target.closest(".chart");
  let nearest, least = FINGER;
  for (const mark of place?.querySelectorAll(".role-mark > *") ?? []) {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const across = Math.max(left - event.clientX, event.clientX - right, 0);
    const distance = Math.hypot(across, Math.max(top - event.clientY, event.clientY - bottom, 0));
    if (mark.__data__?.tooltip && distance <= least) [nearest, least] = [mark.__data__, distance];
  }
  const view = views.get(place?.id ?? charts[0]?.name);
  view?.tooltip()(null, event, nearest, nearest?.tooltip);
  const tip = document.getElementById("vg-tooltip-element");
  if (nearest && tip) {
    const most = document.documentElement.clientWidth - tip.offsetWidth;
    tip.style.left = `${Math.max(0, Math.min(tip.offsetLeft, most))}px`;
  }
}

// A picture is for paper, whatever the screen: light, at full width and with its title.
async function save(name, format) {
  const { title, spec } = charts.find((chart) => chart.name === name);
  const titled = { ...structuredClone(spec), title: { text: title, subtitle: headline } };
  const { view } = await vegaEmbed(document.createElement("div"), titled, OPTIONS);
  const href = await view.toImageURL(format, format === "png" ? 2 : 1);
  view.finalize();
  Object.assign(document.createElement("a"), { href, download: `${run}_${name}.${format}` }).click();
}

let drawing = draw();
const redraw = () => (drawing = drawing.then(draw));
addEventListener("resize", redraw);
darkness.addEventListener("change", redraw);
document.querySelector("main").addEventListener("click", showNearest);
for (const button of document.querySelectorAll(".save button")) {
  button.addEventListener("click", () => save(button.parentElement.dataset.chart, button.value));
}
