"""The benchmark's results as a Markdown table and as a chart."""

from jobs import READ, SKLEARN, US


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def size(rows):
    return f"{rows // 10**6}M" if rows >= 10**6 else f"{rows // 1000}k" if rows >= 1000 else str(rows)


def times_as_fast(ratio):
    return (
        "" if ratio is None else f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 2 else f"{ratio:.2f}×"
    )


def fastest_peer(times):
    """Its name, and our speed over its."""
    peer = min(times.keys() - {US, READ}, key=times.get, default=None)
    return (peer, times[peer] / times[US]) if peer else ("", None)


def table(results):
    lines = [["job", "rows", "our time", "fastest peer", "over peer", "target", "over scikit-learn", "bare reads"]]
    for job, times in results:
        peer, ratio = fastest_peer(times)
        target = times_as_fast(job.target) + " missed" * bool(job.target and ratio < job.target)
        over_sklearn = times_as_fast(times[SKLEARN] / times[US]) if SKLEARN in times else ""
        reads = f"{times[US] / times[READ]:.1f}" if READ in times else ""
        lines.append(
            [job.name, size(job.rows), duration(times[US]), peer, times_as_fast(ratio), target, over_sklearn, reads]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def save_chart(results, path):
    from matplotlib.figure import Figure

    shown = [(job, *fastest_peer(times)) for job, times in results if (job.target or 0) >= 1 and job.rows >= 10**6]
    shown = [row for row in shown if not row[0].name.startswith("report")]
    ax = Figure((8, 0.9 + 0.28 * len(shown)), layout="constrained").subplots()
    bars = ax.barh([f"{job.name} ({size(job.rows)} rows)" for job, _, _ in shown], [ratio for *_, ratio in shown])
    ax.bar_label(bars, [f"{times_as_fast(ratio)} {peer}" for _, peer, ratio in shown], padding=4)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.invert_yaxis()
    ax.margins(x=0.25, y=0.02)
    ax.set_xlabel("speed over the fastest peer's")
    ax.spines[["top", "right"]].set_visible(False)
    ax.figure.savefig(path, dpi=110)
