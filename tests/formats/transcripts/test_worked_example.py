"""docs/recognisers.md shows what its commands write."""

import re
import shlex
import shutil
from pathlib import Path

import crowdtext
from crowdtext.sample import FOLDER

PAGE = (Path(__file__).parents[3] / "docs/recognisers.md").read_text(encoding="utf-8")


def test_the_commands_write_what_the_page_shows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FOLDER / "meeting", tmp_path / "meeting"))
    table = crowdtext.merge(["amazon.json", "deepgram.json", "zoom.vtt"])
    table[["task", "text"]].replace("harbors", "harbours", regex=True).to_csv("corrections.csv", index=False)
    for command in re.findall(r"(?m)^crowdtext (.+)", PAGE):
        assert cli(*shlex.split(command))[0] == 0
    for ending in ("vtt", "srt"):
        (shown,) = re.findall(rf"(?s)```{ending}\n(.+?)```", PAGE)
        assert shown in Path(f"meeting.{ending}").read_text(encoding="utf-8")
