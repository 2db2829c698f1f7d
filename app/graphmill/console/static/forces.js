// A force-directed layout for a few hundred vertices. The same input gives the same picture.

const ROUNDS = 240;
const SPACING = 70;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Gives each vertex `x` and `y`. Those that have them already move little; pinned ones not at all. */
export function arrange(vertices, links) {
  const pairs = new Map(
    links.map(({ from, to }) => [JSON.stringify([from.id, to.id].sort()), [from, to]]),
  );
  const springs = [...pairs.values()].filter(([from, to]) => from !== to);
  const bodies = new Map(
    vertices.map((vertex) => [vertex, { ties: 0, ease: "x" in vertex ? 0.25 : 1 }]),
  );
  springs.flat().forEach((vertex) => bodies.get(vertex).ties++);
  vertices.forEach((vertex, at) => "x" in vertex || placeNew(vertex, at, springs));
  const points = vertices.map((vertex) =>
    Object.assign(bodies.get(vertex), { x: vertex.x, y: vertex.y }),
  );
  const tied = springs.map((pair) => pair.map((vertex) => bodies.get(vertex)));
  for (let round = 0; round < ROUNDS; round++) {
    for (const point of points) Object.assign(point, { dx: -0.05 * point.x, dy: -0.09 * point.y });
    repel(points);
    tied.forEach(attract);
    points.forEach((point, at) => {
      const longest = vertices[at].isPinned ? 0 : SPACING * point.ease * (1 - round / ROUNDS) ** 2;
      const share = Math.min(0.5, longest / (Math.hypot(point.dx, point.dy) || 1));
      point.x += point.dx * share;
      point.y += point.dy * share;
    });
  }
  points.forEach(({ x, y }, at) => Object.assign(vertices[at], { x, y }));
}

function placeNew(vertex, at, springs) {
  const anchor = springs.find((pair) => pair.includes(vertex) && pair.some((end) => "x" in end));
  const { x, y } = anchor?.find((end) => end !== vertex) ?? { x: 0, y: 0 };
  const reach = anchor ? SPACING : SPACING * Math.sqrt(at);
  Object.assign(vertex, {
    x: x + reach * Math.cos(at * GOLDEN_ANGLE),
    y: y + reach * Math.sin(at * GOLDEN_ANGLE),
  });
}

function repel(points) {
  for (let i = 0; i < points.length; i++) {
    for (let j = 0, a = points[i]; j < i; j++) {
      const b = points[j];
      const x = a.x - b.x;
      const y = a.y - b.y;
      const push = (0.12 * SPACING * SPACING) / (x * x + y * y + 1);
      a.dx += x * push;
      a.dy += y * push;
      b.dx -= x * push;
      b.dy -= y * push;
    }
  }
}

/** Springs between well-connected vertices are weak, or a dense core would collapse to a dot. */
function attract([a, b]) {
  const [x, y] = [a.x - b.x, a.y - b.y];
  const pull = (1 - SPACING / (Math.hypot(x, y) || 1)) / Math.min(a.ties, b.ties) / 2;
  a.dx -= x * pull;
  a.dy -= y * pull;
  b.dx += x * pull;
  b.dy += y * pull;
}
