// Draws vertices and links in an SVG element, with pan, zoom and drag.

import { counted, fill, set, svg } from "./dom.js";

const MARGIN = 50;
// With more links than this to a vertex, only those of the chosen one stand out.
const DENSE = 3;
const LETTER = { width: 9, height: 22 };
const DRAG_PIXELS = 4;
const PAN_KEYS = {
  ArrowLeft: [60, 0],
  ArrowRight: [-60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};
const ZOOM_KEYS = { "+": 1.4, "=": 1.4, "-": 0.7 };

function pathOf({ from, to }) {
  if (from === to)
    return `M${from.x} ${from.y - from.radius} c26 -30 40 12 ${from.radius} ${from.radius}`;
  const share = 1 - (to.radius + 1) / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  return `M${from.x} ${from.y} l${(to.x - from.x) * share} ${(to.y - from.y) * share}`;
}

function shortened(name) {
  const letters = [...name];
  return (letters.length > 16 ? [...letters.slice(0, 8), "…", ...letters.slice(-4)] : letters).join(
    "",
  );
}

export class Drawing {
  view = { x: 0, y: 0, zoom: 1 };
  vertices = [];
  links = [];

  constructor(element, onChoose) {
    const head = { id: "head", viewBox: "0 0 10 10", refX: 10, refY: 5, orient: "auto" };
    const headSize = { markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 7 };
    Object.assign(this, { element, onChoose, layer: svg("g") });
    fill(
      element,
      svg("marker", { ...head, ...headSize }, svg("path", { d: "M0 1 10 5 0 9z" })),
      this.layer,
    );
    set(element, {
      onpointerdown: (event) => this.#drag(event),
      onkeydown: (event) => this.#press(event),
      onwheel: (event) => {
        event.preventDefault();
        const box = element.getBoundingClientRect();
        this.zoom(Math.exp(-event.deltaY / 500), event.clientX - box.x, event.clientY - box.y);
      },
    });
  }

  /** Vertices come with their place, `radius`, `hue` or `colour`, and `name`. */
  show(vertices, links, chosen) {
    const hadFocus = this.layer.contains(document.activeElement);
    Object.assign(this, { vertices, links, chosen });
    for (const link of links) {
      const tone = link.isOnPath
        ? "path"
        : link.from === chosen || link.to === chosen
        ? "near"
        : "";
      const title = svg("title", {}, `${link.label}: ${counted(link.count, "edge")}`);
      link.element = svg(
        "path",
        { class: `link ${tone}`, "marker-end": link.directed && "url(#head)" },
        title,
      );
    }
    for (const vertex of vertices) {
      const classes = ["vertex", `hue-${vertex.hue}`, vertex === chosen && "chosen"];
      vertex.element = svg(
        "g",
        {
          class: classes.filter(Boolean).join(" "),
          role: "button",
          tabindex: 0,
          "aria-label": vertex.id,
        },
        svg("title", {}, vertex.id),
        svg("circle", { r: vertex.radius }),
      );
      vertex.caption = svg("text", { y: vertex.radius, dy: "1.15em" }, shortened(vertex.name));
      if (vertex.colour) vertex.element.style.setProperty("--hue", vertex.colour);
    }
    this.element.classList.toggle("dense", links.length > DENSE * vertices.length);
    fill(
      this.layer,
      [...links, ...vertices].map((each) => each.element),
      vertices.map((each) => each.caption),
    );
    this.#place();
    if (hadFocus) chosen?.element.focus({ preventScroll: true });
  }

  fit() {
    if (!this.vertices.length) return;
    const { width, height } = this.element.getBoundingClientRect();
    const [xs, ys] = ["x", "y"].map((axis) => this.vertices.map((vertex) => vertex[axis]));
    const [left, right, top, bottom] = [xs, ys].flatMap((all) => [
      Math.min(...all),
      Math.max(...all),
    ]);
    const zoom = Math.min(
      1.5,
      (width - 2 * MARGIN) / (right - left),
      (height - 2 * MARGIN) / (bottom - top),
    );
    this.#look((width - zoom * (left + right)) / 2, (height - zoom * (top + bottom)) / 2, zoom);
  }

  zoom(factor, atX = this.element.clientWidth / 2, atY = this.element.clientHeight / 2) {
    const { x, y, zoom } = this.view;
    const change = Math.min(8, Math.max(0.05, zoom * factor)) / zoom;
    this.#look(atX - (atX - x) * change, atY - (atY - y) * change, zoom * change);
  }

  #look(x, y, zoom = this.view.zoom) {
    this.view = { x, y, zoom };
    set(this.layer, { transform: `translate(${x} ${y}) scale(${zoom})` }).style.setProperty(
      "--zoom",
      zoom,
    );
    this.#thinCaptions();
  }

  #place() {
    this.links.forEach((link) => set(link.element, { d: pathOf(link) }));
    for (const { element, caption, x, y } of this.vertices) {
      [element, caption].forEach((part) => set(part, { transform: `translate(${x} ${y})` }));
    }
    this.#thinCaptions();
  }

  /** Where captions would overlap, the larger vertex keeps its own. Zooming in shows more. */
  #thinCaptions() {
    const { zoom } = this.view;
    const weight = (vertex) => (vertex === this.chosen ? Infinity : vertex.radius);
    const kept = [];
    for (const { caption, x, y, radius } of [...this.vertices].sort(
      (a, b) => weight(b) - weight(a),
    )) {
      const box = {
        x: x * zoom,
        y: (y + radius) * zoom,
        reach: (LETTER.width * caption.textContent.length) / 2,
      };
      const isClear = kept.every(
        (other) =>
          Math.abs(other.x - box.x) > other.reach + box.reach ||
          Math.abs(other.y - box.y) > LETTER.height,
      );
      if (isClear) kept.push(box);
      set(caption, { visibility: !isClear && "hidden" });
    }
  }

  #vertexAt({ target }) {
    return this.vertices.find((vertex) => vertex.element.contains(target));
  }

  #press(event) {
    const [vertex, pan, zoom] = [this.#vertexAt(event), PAN_KEYS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (pan) this.#look(this.view.x + pan[0], this.view.y + pan[1]);
    else if (zoom) this.zoom(zoom);
    else if (vertex && (event.key === "Enter" || event.key === " ")) this.onChoose(vertex);
    else return;
    event.preventDefault();
  }

  /** Dragging a vertex pins it, dragging elsewhere pans, and a press without a drag chooses. */
  #drag(start) {
    if (start.button) return;
    const vertex = this.#vertexAt(start);
    const { x, y } = vertex ?? this.view;
    let hasMoved = false;
    this.element.setPointerCapture(start.pointerId);
    this.element.onpointermove = (event) => {
      const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
      if (!(hasMoved ||= Math.hypot(dx, dy) > DRAG_PIXELS)) return;
      if (!vertex) return this.#look(x + dx, y + dy);
      Object.assign(vertex, {
        x: x + dx / this.view.zoom,
        y: y + dy / this.view.zoom,
        isPinned: true,
      });
      this.#place();
    };
    this.element.onpointerup = this.element.onpointercancel = ({ type }) => {
      this.element.onpointermove = this.element.onpointerup = null;
      if (vertex && !hasMoved && type === "pointerup") this.onChoose(vertex);
    };
  }
}
