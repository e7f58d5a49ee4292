// The server draws the pictures, with every label escaped. All other text enters the page as text nodes.

const $ = (id) => document.getElementById(id);

const EXAMPLE = `# ::tok Here , it is a country with freedom of speech .
(c / country~e.5
    :location (h / here~e.0)
    :domain~e.3 (i / it~e.2)
    :ARG1-of~e.6 (f / free-04~e.7
        :ARG3~e.8 (s / speak-01~e.9)))`;
const STATUSES = {
  ok: "Parsed, and aligned by rules.",
  repaired: "Parsed, but the model's output had to be repaired.",
  pasted: "Your graph.",
};

let views; // The answer on show.
let latest = 0; // Answers to earlier requests are dropped.

function element(tag, children = [], background = "") {
  const made = document.createElement(tag);
  made.append(...[children].flat());
  made.style.background = background;
  return made;
}

function table(caption, header, rows) {
  const cell = (value) => (value instanceof Node ? value : element("td", value));
  return element("table", [
    element("caption", caption),
    element("thead", element("tr", header.map((title) => element("th", title)))),
    element("tbody", rows.map(([first, ...rest]) => element("tr", [element("th", first), ...rest.map(cell)]))),
  ]);
}

const shade = (share) => `rgb(109 79 194 / ${0.05 + 0.5 * share})`;

async function post(route, text) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(route, { method: "POST", headers, body: JSON.stringify({ text }) });
  const answer = await response.json().catch(() => ({ detail: `the server answered ${response.status}` }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function say(id, message, failed = false) {
  $(id).textContent = message[0].toUpperCase() + message.slice(1);
  $(id).classList.toggle("error", failed);
}

async function explore() {
  const request = ++latest;
  let place = "status";
  say(place, "Working…");
  try {
    const answer = await post("explorer/views", $("text").value || $("text").placeholder);
    if (request !== latest) return;
    showViews(answer);
    place = "trace-status";
    say(place, "Running both passes…");
    const trace = await post("explorer/trace", answer.entry);
    if (request === latest) showTrace(trace);
  } catch (error) {
    if (request !== latest) return;
    say(place, error.message, true);
    if (place === "status") $("results").hidden = true;
  }
}

function showPicture(id, svg) {
  $(id).innerHTML = svg;
  // A picture shrinks to fit for as long as it stays legible, and then scrolls.
  $(id).firstChild.style.minWidth = `${0.7 * $(id).firstChild.getAttribute("width")}px`;
}

function showViews(answer) {
  views = answer;
  say("status", STATUSES[views.status]);
  showPicture("graph", views.graph);
  showPicture("units", views.units);
  showPicture("full", views.full.graph);
  showPicture("contracted", views.contracted.graph);
  $("penman").textContent = views.entry.trimEnd();
  $("linearization").replaceChildren(
    ...views.linearization.map(([token, group]) => {
      if (group === null) return element("span", token);
      const chip = element("span", token, views.colours[group % views.colours.length]);
      chip.className = `g${group}`;
      return chip;
    }),
  );
  showAdjacency();
  $("trace").hidden = true;
  $("results").hidden = false;
}

const chosenWag = () => views[$("kind").querySelector(":checked").value];

function showAdjacency() {
  const { arcs, matrix, neighbours } = chosenWag();
  showPicture("arcs", arcs);
  showPicture("matrix", matrix);
  const degrees = neighbours.map((row) => row.length);
  showNeighbours(degrees.indexOf(Math.max(...degrees)));
}

function showNeighbours(node) {
  const { labels, neighbours } = chosenWag();
  for (const part of $("adjacency").querySelectorAll("[data-node], [data-ends]")) {
    const nodes = (part.dataset.node ?? part.dataset.ends).split(" ");
    part.classList.toggle("chosen", nodes.includes(String(node)));
  }
  const rows = neighbours[node].map(([other, weight]) => [
    labels[other] + (other === node ? " (itself)" : ""),
    neighbours[other].length,
    weight.toFixed(3),
  ]);
  const caption = `“${labels[node]}” has degree ${rows.length}`;
  $("neighbours").replaceChildren(table(caption, ["Neighbour", "Degree", "Weight"], rows));
}

function showTrace({ tokens, shifts, steps, wag }) {
  const kls = steps.map((step) => step.kl);
  const mean = kls.reduce((a, b) => a + b) / kls.length;
  say("trace-status", `The model is shown this graph as its ${wag} WAG. The mean KL is ${mean.toFixed(4)}.`);
  const farthest = Math.max(...shifts.flat()) || 1;
  const cell = (shift) => element("td", (100 * shift).toFixed(1), shade(shift / farthest));
  const rows = shifts.map((layer, i) => [`layer ${i + 1}`, ...layer.map(cell)]);
  $("shifts").replaceChildren(table("", ["", ...tokens], rows));

  const largest = Math.max(...kls);
  const buttons = steps.map((step) => element("button", step.token, shade(step.kl / (largest || 1))));
  const choose = (chosen) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
    showDistributions(steps[chosen]);
  };
  buttons.forEach((button, i) => button.addEventListener("click", () => choose(i)));
  $("steps").replaceChildren(...buttons);
  choose(kls.indexOf(largest));
  $("trace").hidden = false;
}

function showDistributions({ token, plain, leaked, kl, likeliest }) {
  const bar = (p) => element("td", p.toFixed(3), `linear-gradient(90deg, ${shade(0.7)} ${100 * p}%, #0000 0)`);
  const own = likeliest.some(([other]) => other === token) ? [] : [[token, plain, leaked]];
  const rows = [...likeliest, ...own].map(([other, q, p]) => [other, bar(q), bar(p)]);
  const caption = `The graph has “${token}” here. KL ${kl.toFixed(4)}`;
  $("distributions").replaceChildren(table(caption, ["Token", "Plain", "Leaked"], rows));
}

function chooseNode(event) {
  const node = event.target.closest("[data-node]");
  if (!node || (event.type === "keydown" && !["Enter", " "].includes(event.key))) return;
  event.preventDefault();
  showNeighbours(Number(node.dataset.node));
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  explore();
});
$("text").addEventListener("keydown", (event) => {
  // Enter sends a sentence. A graph has several lines, so there it takes Ctrl-Enter.
  const sends = event.ctrlKey || event.metaKey || !(event.shiftKey || /^\s*#|\n/.test(event.target.value));
  if (event.key !== "Enter" || event.isComposing || !sends) return;
  event.preventDefault();
  explore();
});
$("example").addEventListener("click", () => {
  $("text").value = EXAMPLE;
  explore();
});
$("kind").addEventListener("change", showAdjacency);
$("adjacency").addEventListener("click", chooseNode);
$("adjacency").addEventListener("keydown", chooseNode);
