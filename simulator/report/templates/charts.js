// Draws the report's charts for the reader's screen, shows their values, and saves them as pictures.
const { run, headline, charts } = JSON.parse(document.getElementById("specs").textContent);
const NARROW = 600;
const TALL = 1200; // shrunk to one sheet of paper, a taller chart could not be read
const FINGER = 30; // how far from a mark a tap may land
const STEPS = { ArrowRight: 1, ArrowLeft: -1 };
const OPTIONS = { renderer: "svg", actions: false, tooltip: () => {} };
const tip = document.getElementById("tip");
const views = new Map();
let drawnFor, shown;

// On a phone, legends and panels wrap.
function fitted(spec, room) {
  if (room >= NARROW) return spec;
  spec.config.axis.labelFontSize = spec.config.legend.labelFontSize = 11;
  spec.config.legend.columns = 2;
  if (!spec.facet) {
    return { ...spec, width: room, autosize: { type: "fit-x", contains: "padding" } };
  }
  spec.columns = spec.spec.width < 170 ? 2 : 1;
  spec.spec.width = Math.min(spec.spec.width, spec.columns === 2 ? 140 : 260);
  return spec;
}

async function drawChart({ name, title, spec: original }, room) {
  const place = document.getElementById(name);
  const spec = fitted({ ...structuredClone(original), description: title }, room);
  const embed = async () => {
    views.get(name)?.finalize();
    views.set(name, (await vegaEmbed(place, spec, OPTIONS)).view);
  };
  await embed();
  // Panels cannot fit themselves, and shrinking the whole would shrink the labels too.
  const excess = place.querySelector("svg").width.baseVal.value - room;
  if (spec.facet && excess > 0) {
    spec.spec.width = Math.max(100, spec.spec.width - Math.ceil(excess / spec.columns));
    await embed();
  }
  place.classList.toggle("tall", place.querySelector("svg").height.baseVal.value > TALL);
}

async function draw() {
  const room = document.querySelector("main").clientWidth;
  if (!room || room === drawnFor) return;
  drawnFor = room;
  show();
  delete document.body.dataset.drawn;
  for (const chart of charts) {
    await new Promise((resume) => setTimeout(resume)); // so that the words can be read meanwhile
    await drawChart(chart, room);
  }
  document.body.dataset.drawn = room;
}

function marksIn(place) {
  return [...(place?.querySelectorAll(".role-mark > *") ?? [])].filter((m) => m.__data__?.tooltip);
}

// A mark's values, or none. They are placed on the page, so that they scroll away with the mark.
function show(mark) {
  if (mark === shown) return;
  shown?.classList.remove("shown");
  shown = mark;
  const values = Object.entries(mark?.__data__.tooltip ?? {});
  tip.textContent = values.map((pair) => pair.join(": ")).join("\n");
  if (!mark) return;
  mark.classList.add("shown");
  tip.style.left = 0; // where it has room to take its full width
  const { left, top, bottom } = mark.getBoundingClientRect();
  const most = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = top - tip.offsetHeight - 8;
  tip.style.left = `${scrollX + Math.max(0, Math.min(left, most))}px`;
  tip.style.top = `${scrollY + (above > 0 ? above : bottom + 8)}px`;
}

function showNearest({ target, clientX: x, clientY: y }) {
  let nearest, least = FINGER;
  for (const mark of marksIn(target.closest(".chart"))) {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const distance = Math.hypot(Math.max(left - x, x - right, 0), Math.max(top - y, y - bottom, 0));
    if (distance <= least) [nearest, least] = [mark, distance];
  }
  show(nearest);
}

function showNext(event) {
  if (event.key === "Escape" || event.key === "Tab") show();
  const marks = marksIn(event.target.closest(".chart"));
  if (!marks.length || !STEPS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const at = marks.indexOf(shown);
  const mark = marks.at(at < 0 ? 0 : (at + STEPS[event.key]) % marks.length);
  mark.scrollIntoView({ block: "nearest" });
  show(mark);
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
addEventListener("resize", () => (drawing = drawing.then(draw)));
addEventListener("keydown", showNext);
document.body.addEventListener("click", showNearest);
document.body.addEventListener("pointermove", (e) => e.pointerType === "mouse" && showNearest(e));
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details:not([open])")) {
    fold.open = true;
    addEventListener("afterprint", () => (fold.open = false), { once: true });
  }
});
for (const button of document.querySelectorAll(".save button")) {
  button.addEventListener("click", () => save(button.parentElement.dataset.chart, button.value));
}
