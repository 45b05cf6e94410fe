"use strict";
// Text goes into the page only as text nodes, so nothing from a record is ever read as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const lastStep = data.game.moves.length;
const decisionAt = new Map(data.decisions.map((decision) => [decision.step, decision]));
const mistakes = data.decisions.filter((decision) => decision.better);
const BLUNDER = 4 * data.mistake;
// A move that can be taken back keeps the value of the next decision.
const values = Array(lastStep + 1).fill(data.result + data.forfeited);
for (let at = lastStep - 1; at >= 0; at--) values[at] = decisionAt.get(at)?.value ?? values[at + 1];

// The board shows the game before move `step + 1`, or else that many moves into its better line.
let step = 0;
let intoBetter = null;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("board").namespaceURI, tag), attributes, children);
const button = (attributes, onclick, ...children) =>
  Object.assign(element("button", attributes, ...children), { onclick });

const amount = (value) => (data.isChance ? `${(100 * value).toFixed(1)}%` : value.toFixed(1));
const signed = (value) => (value < 0 ? "−" : "+") + amount(Math.abs(value));
const severity = (decision) => (decision.loss >= BLUNDER ? "bad" : "warn");

// The board. A card is 100 wide.
const CARD_HEIGHT = 140, FACE_UP_GAP = 44, FACE_DOWN_GAP = 14;

function offsetsOf(pile) {
  const offsets = [0];
  for (const card of pile.cards.slice(0, -1)) offsets.push(offsets.at(-1) + (card ? FACE_UP_GAP : FACE_DOWN_GAP));
  const room = Math.max(100 * pile.height - CARD_HEIGHT, 0);
  return offsets.map((offset) => offset * Math.min(1, room / (offsets.at(-1) || 1)));
}

// The first of the pile's cards that the next move takes away or covers.
function firstMoving(cards, next) {
  const changed = cards.findIndex((card, at) => at >= next.length || (card && card !== next[at]));
  return changed >= 0 ? changed : next.length > cards.length ? cards.length - 1 : Infinity;
}

function drawCard(card, y, moving) {
  const outline = { y, width: 100, height: CARD_HEIGHT, rx: 9 };
  const drawn = [shape("rect", { ...outline, class: `${card ? "face" : "back"} ${moving ? "moving" : ""}` })];
  if (!card) return drawn;
  const suit = `${card.at(-1)}\ufe0e`; // As a letter, and not an emoji.
  const colour = "♥♦".includes(card.at(-1)) ? "red" : "";
  return drawn.concat(
    shape("text", { x: 7, y: y + 36, class: colour }, card.slice(0, -1)),
    shape("text", { x: 94, y: y + 36, class: colour, "text-anchor": "end" }, suit),
    shape("text", { x: 50, y: y + 116, class: `pip ${colour}` }, suit),
  );
}

function drawPile(pile, next) {
  const group = shape("g", { transform: `translate(${100 * pile.x} ${100 * pile.y})` });
  group.append(shape("text", { x: 50, y: -10, class: "label" }, pile.label));
  if (!pile.cards) return group;
  const first = firstMoving(pile.cards, next.cards);
  const slot = { width: 100, height: CARD_HEIGHT, rx: 9, class: first < 0 ? "slot moving" : "slot" };
  group.append(shape("rect", slot));
  const offsets = offsetsOf(pile);
  pile.cards.forEach((card, at) => group.append(...drawCard(card, offsets[at], at >= first)));
  return group;
}

function drawBoard(line, at) {
  const frame = line.frames[at], next = line.frames[at + 1] ?? frame;
  byId("board").replaceChildren(...frame.map((pile, place) => drawPile(data.piles[pile], data.piles[next[place]])));
}

function sizeBoard() {
  let right = 0, bottom = 0;
  for (const pile of data.piles) {
    right = Math.max(right, 100 * pile.x + (pile.cards ? 100 : 130));
    bottom = Math.max(bottom, 100 * pile.y + (pile.cards ? offsetsOf(pile).at(-1) + CARD_HEIGHT : 0));
  }
  byId("board").setAttribute("viewBox", `-12 0 ${right + 24} ${bottom + 6}`);
}

// The graph, in pixels.
const AXIS = 36;
const graphWidth = () => byId("graph").getBoundingClientRect().width - AXIS;

function drawGraph() {
  const height = byId("graph").getBoundingClientRect().height, width = graphWidth();
  const lowest = values.reduce((a, b) => Math.min(a, b)), highest = values.reduce((a, b) => Math.max(a, b));
  const [low, high] = data.isChance ? [0, 1] : [50 * Math.floor(lowest / 50), 50 * Math.floor(highest / 50) + 50];
  const x = (at) => AXIS + (width * at) / Math.max(lastStep, 1);
  const y = (value) => height - 4 - ((height - 8) * (value - low)) / (high - low);
  const upright = (at, kind) => shape("line", { x1: x(at), x2: x(at), y1: y(low), y2: y(high), class: kind });
  const points = values.map((value, at) => `${x(at)},${y(value)}`).join(" ");
  byId("graph").replaceChildren(
    ...[low, (low + high) / 2, high].flatMap((value) => [
      shape("line", { x1: AXIS, x2: AXIS + width, y1: y(value), y2: y(value), class: "rule" }),
      shape("text", { x: AXIS - 5, y: y(value) + 4 }, amount(value).replace(".0", "")),
    ]),
    ...data.stages.flatMap((stage, at) => (at && stage !== data.stages[at - 1] ? [upright(at, "rule")] : [])),
    shape("polygon", { points: `${x(0)},${y(low)} ${points} ${x(lastStep)},${y(low)}`, class: "area" }),
    shape("polyline", { points, class: "curve" }),
    upright(step, "cursor"),
    ...mistakes.map((each) => shape("circle", { cx: x(each.step), cy: y(each.value), r: 4, class: severity(each) })),
  );
}

function pointAt(event) {
  if (!event.buttons) return;
  const pixels = (event.clientX - byId("graph").getBoundingClientRect().left - AXIS) * lastStep;
  const at = pixels / graphWidth(), reach = (4 * lastStep) / graphWidth();
  const near = mistakes.filter((each) => Math.abs(each.step - at) < reach);
  go(near.sort((a, b) => b.loss - a.loss)[0]?.step ?? Math.round(at));
}

// The words beside the board.
function verdictOf(decision) {
  if (!decision) return ["It loses nothing, since it makes no lasting change."];
  const kind = decision.loss >= BLUNDER ? "A blunder" : "A mistake";
  const parts = decision.better
    ? [element("b", { class: severity(decision) }, `${kind}: it loses ${amount(decision.loss)}.`)]
    : [amount(decision.loss) === amount(0) ? "It loses nothing." : `It loses ${amount(decision.loss)}.`];
  if (decision.luck === null) return parts;
  const luck = element("b", { class: decision.luck < 0 ? "bad" : "good" }, signed(decision.luck));
  return [...parts, " Luck then brings ", luck, "."];
}

function drawWords(line, at, decision) {
  const inBetter = intoBetter !== null, move = line.moves[at];
  const ending = inBetter ? "The better line ends here." : `${data.ending}.`;
  byId("move").replaceChildren(...(move ? [element("b", {}, move[0]), ` \u00a0${move[1]}`] : [ending]));
  const leftOver = data.forfeited ? [`Left unfinished, it gives up ${amount(data.forfeited)}.`] : [];
  const verdict = move ? [`${data.stageNames[data.stages[step]]}. `, ...verdictOf(decision)] : leftOver;
  const instead = `In place of ${data.game.moves[step]?.[0]}, which lost ${amount(decision?.loss ?? 0)}.`;
  byId("verdict").replaceChildren(...(inBetter ? [instead] : verdict));
  const count = `${Math.min(at + 1, line.moves.length)} of ${line.moves.length}`;
  byId("place").textContent = inBetter ? `Better: ${count}` : move ? `Move ${count}` : "The end";
  byId("value").textContent = amount(values[step]);
  byId("better").hidden = !decision?.better;
  byId("try").textContent = inBetter ? "Back to the game" : "Show better";
  byId("line").replaceChildren(
    ...(decision?.better?.moves ?? []).map(([typed], place) =>
      button({ class: place === intoBetter ? "current" : "" }, () => go(step, place), typed)),
  );
}

const mistakeAfter = () => mistakes.find((each) => each.step > step);
const mistakeBefore = () => mistakes.filter((each) => each.step < step).at(-1);

function go(toStep, toBetter = null) {
  step = Math.max(0, Math.min(toStep, lastStep));
  const decision = decisionAt.get(step), better = decision?.better;
  intoBetter = better && toBetter !== null && toBetter >= 0 ? Math.min(toBetter, better.moves.length) : null;
  const [line, at] = intoBetter === null ? [data.game, step] : [better, intoBetter];
  drawBoard(line, at);
  drawGraph();
  drawWords(line, at, decision);
  byId("table").classList.toggle("better", intoBetter !== null);
  byId("back").disabled = step === 0 && intoBetter === null;
  byId("forward").disabled = at === line.moves.length;
  byId("previous-mistake").disabled = !mistakeBefore();
  byId("next-mistake").disabled = !mistakeAfter();
  for (const row of byId("mistakes").querySelectorAll("button")) row.classList.toggle("current", +row.value === step);
}

const walk = (moves) => (intoBetter === null ? go(step + moves) : go(step, intoBetter + moves));
const COMMANDS = {
  back: () => walk(-1),
  forward: () => walk(1),
  "previous-mistake": () => go(mistakeBefore()?.step ?? step),
  "next-mistake": () => go(mistakeAfter()?.step ?? step),
  try: () => go(step, intoBetter === null ? 0 : null),
};
const KEYS = {
  ArrowLeft: COMMANDS.back,
  ArrowRight: COMMANDS.forward,
  ArrowUp: COMMANDS["previous-mistake"],
  ArrowDown: COMMANDS["next-mistake"],
  b: COMMANDS.try,
  B: COMMANDS.try,
  Escape: () => go(step),
  Home: () => go(0),
  End: () => go(lastStep),
};

function start() {
  byId("title").textContent = data.title;
  byId("player").textContent = `${data.player} · ${data.ending} · reviewed at effort ${data.effort}`;
  byId("total-loss").textContent = amount(data.loss);
  byId("total-luck").textContent = signed(data.luck);
  byId("value-name").textContent = data.valueName;
  const rows = [...mistakes].sort((a, b) => b.loss - a.loss).map((each) =>
    button({ value: each.step }, () => go(each.step),
      element("span", {}, `Move ${each.step + 1}`),
      element("span", {}, data.game.moves[each.step][1]),
      element("b", { class: severity(each) }, signed(-each.loss))));
  const none = `No move lost ${amount(data.mistake)} or more.`;
  byId("mistakes").append(...(rows.length ? rows : [none]).map((row) => element("li", {}, row)));
  for (const [id, command] of Object.entries(COMMANDS)) byId(id).onclick = command;
  byId("graph").onpointerdown = byId("graph").onpointermove = pointAt;
  addEventListener("resize", drawGraph);
  addEventListener("keydown", (event) => {
    if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  sizeBoard();
  go(0);
}

start();
