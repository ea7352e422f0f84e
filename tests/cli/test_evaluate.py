import json

import pytest
from typer.testing import CliRunner

from locans import InputError, Pipeline
from locans.cli import app
from nextqa_folder import NEXTQA, write_nextqa

pytestmark = pytest.mark.model


def test_it_reports_saves_and_resumes(pipeline, tmp_path, monkeypatch):
    folder, out, asked = write_nextqa(tmp_path / "data"), tmp_path / "run", []
    (folder / "nextqa" / "val.csv").write_text(NEXTQA + "999,1,1,1,who is missing,0,0,DO,a,b,c,d,e\n")
    ask = Pipeline.ask
    monkeypatch.setattr(Pipeline, "load", lambda *arguments: pipeline)
    monkeypatch.setattr(Pipeline, "ask", lambda *arguments: asked.append(arguments[2]) or ask(*arguments))

    def evaluate(*flags):
        return CliRunner().invoke(
            app, ["evaluate", str(folder), "--out", str(out), *flags], catch_exceptions=False
        )

    evaluate("--limit", "2")
    with (out / "predictions.jsonl").open("a") as file:
        file.write('{"id": "101_2", "ans')  # as a kill leaves it
    report = json.loads(evaluate("--json").stdout)
    assert len(asked) == len(set(asked)) == 3
    assert {name: (e["value"], e["n"]) for name, e in report["accuracy"].items()}["All"] == (
        pytest.approx(200 / 3),
        3,
    )
    assert report["grounding"]["predicted"]["Acc@GQA"]["value"] == 50
    assert report["skipped"] == {"999_0": "The folder has no video 999."}

    table = evaluate().stdout
    assert len(asked) == 3 and "66.7 (21–94)" in table and "middle fifth" in table
    with pytest.raises(InputError, match="another frames"):
        evaluate("--frames", "5")
