"""Draws the sweep, in the terminal and as SVG."""

from collections.abc import Iterator

from .figures import number
from .sweep import Mix, Point, by_mix

BAR_WIDTH = 40
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 380, 60, 50, 70, 50
COLOURS = ("#0072b2", "#d55e00", "#009e73")


def title(mix: Mix) -> str:
    pages, posts = mix.pages_per_second, mix.posts_per_second
    return f"{mix.name}: {pages:,.0f} pages and {posts:,.0f} posts a second"


def label(point: Point) -> str:
    if point.threshold == 0:
        return "all pull"
    return f"{point.threshold:,}" if point.pulled_authors else "all push"


def text_lines(points: list[Point]) -> Iterator[str]:
    most = max(point.cores for point in points)
    for mix, curve in by_mix(points).items():
        yield title(mix)
        yield f"{'threshold':>10}  {'cores':<{BAR_WIDTH + 6}} predicted deliveries/s  p99 to show"
        cheapest = min(point.cores for point in curve)
        for point in curve:
            bar = "█" * round(BAR_WIDTH * point.cores / most)
            yield (
                f"{label(point):>10}  {point.cores:5.3f} {bar:<{BAR_WIDTH}} "
                f"{point.predicted.cores:9.3f} {point.deliveries_per_second:12,.0f}  "
                f"{number(point.delivery_p99_ms):>8} ms"
                f"{'  cheapest' if point.cores == cheapest else ''}"
                f"{'  recommended' if point.predicted.recommended else ''}"
            )


def svg_lines(points: list[Point]) -> Iterator[str]:
    """Thresholds stand evenly apart. Each upright line is the spread of the rounds."""
    labels = {p.threshold: label(p) for p in sorted(points, key=lambda point: point.threshold)}
    top = 1.1 * max(max(point.cores_by_round) for point in points)
    gap = (WIDTH - LEFT - RIGHT) / max(len(labels) - 1, 1)
    x = {threshold: round(LEFT + gap * place) for place, threshold in enumerate(labels)}

    def y(cores: float) -> int:
        return round(HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * cores / top)

    def text(left: float, down: float, words: str, anchor: str, colour: str = "#333") -> str:
        return f'<text x="{left}" y="{down}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    yield ' font-family="sans-serif" font-size="13">'
    yield "<title>CPU of all servers at each fan-out threshold</title>"
    yield '<rect width="100%" height="100%" fill="white"/>'
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, top) if top / step <= 8)
    for cores in (step * n for n in range(int(top / step) + 1)):
        yield f'<path d="M{LEFT} {y(cores)}H{WIDTH - RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 12, y(cores) + 4, f"{cores:.3g}", "end")
    yield text(12, 24, "Cores used by all servers", "start")
    yield text(WIDTH / 2, HEIGHT - 8, "fanout.threshold", "middle")
    for threshold, words in labels.items():
        yield text(x[threshold], HEIGHT - BOTTOM + 20, words, "middle")
    for place, (mix, curve) in enumerate(by_mix(points).items()):
        colour = COLOURS[place % len(COLOURS)]
        yield text(WIDTH - RIGHT, 24 + 18 * place, title(mix), "end", colour)
        line = " ".join(f"{x[point.threshold]},{y(point.cores)}" for point in curve)
        yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
        for point in curve:
            at, rounds = x[point.threshold], point.cores_by_round
            yield f'<path d="M{at} {y(min(rounds))}V{y(max(rounds))}" stroke="{colour}"/>'
            yield f'<circle cx="{at}" cy="{y(point.cores)}" r="3.5" fill="{colour}"/>'
    yield "</svg>"
