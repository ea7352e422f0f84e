"""A visit as HTML, and as the JSON that the browser's scripts draw the steps and the panel from."""

import json
from collections.abc import Mapping
from typing import Any

from locans.guide.result import Plan
from locans.ui.guide.visit import Visit
from locans.ui.serving import uploads
from locans.ui.visits.mount import templates

PARTS = ("files", "question", "status", "more")

_templates = templates("locans.ui.guide")


def shell() -> str:
    return _templates.get_template("shell.html").render()


def parts(visit: Visit, values: Mapping[str, Any]) -> dict[str, str]:
    shared = {"visit": visit, "kit": visit.kit, **values}
    drawn = {
        f"guide-{name}": _templates.get_template(f"{name}.html").render(shared).strip() for name in PARTS
    }
    return drawn | {"state": json.dumps(_state(visit, values["engine"]))}


def _state(visit: Visit, engine: str) -> dict[str, Any]:
    kit, layout = visit.kit, visit.kit.layout
    return {
        "picture": kit.picture and uploads.url(kit.picture.path),
        "size": kit.picture.size if kit.picture else layout and layout.size,
        "video": kit.playable and uploads.url(kit.playable),
        "layout": layout and kit.layout_id,
        "buttons": [{"name": b.name, "box": b.box} for b in (layout.buttons if layout else ()) if b.box],
        "plan": visit.plan and _drawable(visit.plan),
        "pages": {n: {"picture": uploads.url(page.path), "size": page.size} for n, page in kit.pages.items()},
        "engine": engine,
        "notes": kit.notes if layout else [],
        "asked": visit.asks if visit.question else 0,
    }


def _drawable(plan: Plan) -> dict[str, Any]:
    """The plan's JSON, with the numbers and the lines in the manual that only the page shows."""
    steps = [
        step.to_dict() | {"number": number, "places": step.places}
        for number, step in zip(plan.numbers, plan.steps, strict=True)
    ]
    others = [other.to_dict() | {"section": other.section} for other in plan.alternatives]
    return plan.to_dict() | {
        "steps": steps,
        "alternatives": others,
        "places": plan.places,
        "source": plan.source,
    }
