"""An evaluation as Markdown. Importing this does not load torch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

LABELS = {
    "prior": "Prior alone",
    "controlnet": "ControlNet",
    "saturated": "+ identity, saturated (Eq. 2)",
    "identity": "+ identity (Eq. 3)",
    "baked": "Baked",
    "frames": "Given frames",
}

_CONSISTENCY = {"tl1": "TL1", "tl2": "TL2", "tl4": "TL4", "fi": "FI"}
_DISTANCES = {"fid": "FID", "frechet_dinov2": "Fréchet distance (DINOv2)"}
_FLOW = {"flow_tl1": "TL1, estimated flow", "flow_tl4": "TL4, estimated flow"}
_GUARDS = {
    "coverage": "Coverage",
    "flow_coverage": "Coverage, estimated flow",
    "sharpness": "Sharpness",
    "saturation": "Saturation",
    "saturation_error": "Saturation, from the prior's",
    "people_distance": "Distance between people",
    "faces_found": "Faces found",
}


def table(result: Mapping[str, Any]) -> str:
    """What `evaluate` returned, or what metrics.json holds."""
    rows = result["rows"]
    distances = {key: title for key, title in _DISTANCES.items() if any(key in row for row in rows.values())}
    parts = [
        _description(result),
        _scores(rows, _CONSISTENCY | _FLOW | distances, with_intervals=True),
        "Blur, masking and sameness also lower those scores, so read them with these.",
        _scores(rows, _GUARDS, with_intervals=False),
    ]
    parts += _orderings(result["orderings"])
    if noisy := result["new_noise"]["rows"]:
        parts += [
            "Above, all of a person's views start from one noise. With new noise for each view:",
            _scores(noisy, _CONSISTENCY | _FLOW, with_intervals=True),
            *_orderings(result["new_noise"]["orderings"]),
        ]
    return "\n\n".join(parts) + "\n"


def _orderings(tests: Sequence[Mapping[str, Any]]) -> list[str]:
    lines = [
        [
            (_CONSISTENCY | _GUARDS)[test["metric"]],
            f"{test['lower']} < {test['higher']}",
            _number(test["difference"], test["interval"]),
            test["verdict"],
        ]
        for test in tests
    ]
    return [_markdown(["Score", "The paper's ordering", "Gap here", "Verdict"], lines)] if lines else []


def _description(result: Mapping[str, Any]) -> str:
    settings, rows = result["settings"], result["rows"]
    sentences = []
    if rows.keys() - {"frames"}:
        sentences.append(
            f"{_people(settings['identities'] - len(result['skipped']))}, {settings['views']} views "
            f"{settings['step_deg']:g}° apart, {settings['size']} px. TL uses flow from depth."
        )
    if sampling := result["sampling"]:
        prompt = " ".join(settings["prompt"].replace("`", "'").split())
        edit = f"Edit `{prompt}`" if prompt else "No edit"
        sentences.append(f"{edit}, guidance {sampling['guidance']:g}, {sampling['steps']} steps.")
        if (baked := rows.get("baked", sampling)["guidance"]) != sampling["guidance"]:
            sentences.append(f"Baked views take the model's own guidance, {baked:g}.")
    if skipped := result["skipped"]:
        sentences.append(f"The safety checker rejected {_people(len(skipped))}, who are left out.")
    if "frames" in rows:
        sentences.append(f"The given frames show {_people(rows['frames']['identities'])}, with estimated flow.")
    if real := result["real"]:
        kind = "of the prior's own renders" if real["prior"] else "real pictures"
        sentences.append(f"The Fréchet distance is from unedited views to {real['pictures']} {kind}.")
    sentences.append(f"Embedder: {result['embedder']}. Lower is better, and ± is a 95% interval over people.")
    return " ".join(sentences)


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"


def _scores(rows: Mapping[str, Any], columns: Mapping[str, str], with_intervals: bool) -> str:
    def cell(row: Mapping[str, Any], key: str) -> str:
        return _number(row.get(key), row["intervals"].get(key) if with_intervals else None)

    lines = [[f"{LABELS[name]} (`{name}`)", *(cell(row, key) for key in columns)] for name, row in rows.items()]
    return _markdown(["Row", *columns.values()], lines)


def _number(value: float | None, bounds: Sequence[float] | None) -> str:
    if value is None:
        return "n/a"
    text = f"{value:.4f}" if abs(value) < 10 else f"{value:.1f}"
    return f"{text} ± {(bounds[1] - bounds[0]) / 2:.4f}" if bounds else text


def _markdown(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (header, ["---"] * len(header), *lines))
