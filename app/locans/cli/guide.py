"""`locans guide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from locans.cli import options as shared
from locans.cli.terminal import loading, out, print_json, progress_bar
from locans.errors import InputError
from locans.figures import figure_format

if TYPE_CHECKING:
    from locans.guide.result import Plan


def guide(
    question: Annotated[str, Argument(help="What you want to do, as in “How do I delay the start?”")],
    video: Annotated[Path | None, Option(help="An instructional video.")] = None,
    script: Annotated[Path | None, Option(help="Subtitles, a script, or a manual as text or PDF.")] = None,
    photo: Annotated[Path | None, Option(help="A photo of the control panel, to place the buttons.")] = None,
    buttons: Annotated[
        Path | None, Option(help="The panel's buttons.csv. By default, they are found.")
    ] = None,
    card: Annotated[Path | None, Option(help="Draw the steps on one page: .pdf, .png or .svg.")] = None,
    save_buttons: Annotated[
        Path | None, Option(help="Write the buttons to a new .csv, to correct them.")
    ] = None,
    as_json: shared.AsJson = False,
    checkpoint: shared.Checkpoint = None,
    speech: Annotated[
        str | None, Option(help="A Whisper model: hub name or folder.", rich_help_panel=shared.MODELS)
    ] = None,
    weights: shared.Weights = None,
    device: shared.Device = None,
    precision: shared.Precision = None,
) -> None:
    """Give the steps for a task on an appliance, each with its button."""
    from locans.guide.appliance import Materials
    from locans.media.buttons import write_buttons
    from locans.media.outputs import check_output
    from locans.settings import Settings
    from locans.text.tidy import checked_question

    # Everything that can be refused is checked before the models load.
    question = checked_question(question)
    materials = Materials.read(video, script, photo, buttons)
    if card:
        figure_format(card)
        check_output(card, materials.sources)
    if save_buttons and not (materials.photo or materials.layout or materials.video):
        raise InputError("There are no buttons to save: add a photo of the panel.")
    if save_buttons and (save_buttons.exists() or save_buttons == card):
        raise InputError(f"{save_buttons.name} exists, and may hold your corrections: choose another name.")

    with progress_bar() as progress:
        progress("Loading the models", 0.0)
        with loading():
            from locans.guide.guide import Guide

            settings = Settings(device=device, precision=precision, weights=weights)
            loaded = Guide.load(checkpoint, speech=speech, settings=settings)
        appliance = loaded.open(materials, progress)
        plan = loaded.ask(appliance, question, progress)
    if as_json:
        print_json(plan.to_dict())
    else:
        out.print(_describe(plan), soft_wrap=True)
    if save_buttons:
        write_buttons(save_buttons, appliance.layout)
    if card:
        from locans.figures.card import save_card

        save_card(plan, card, appliance.buttons)


def _describe(plan: "Plan") -> str:
    lines = [*plan.notes, plan.source, *(f"! {warning}" for warning in plan.warnings), plan.answer]
    for number, step in zip(plan.numbers, plan.steps, strict=True):
        pressed = ", ".join(f"{b.name} {list(b.box.rounded())}" if b.box else b.name for b in step.buttons)
        page = f"page {step.page}" if step.page and len(plan.pages) > 1 else ""
        lines.append(f"{f'{number}.' if number else '(optional)'} {step.text} {step.detail}".rstrip())
        lines += [f"   {detail}" for detail in (pressed, page, step.span, step.note) if detail]
    for other in plan.alternatives:
        lines.append(f"See also: {other.title}" + "".join(f", page {page}" for page in other.pages[:1]))
    return "\n".join([*filter(None, lines), f"({plan.engine} engine)"])
