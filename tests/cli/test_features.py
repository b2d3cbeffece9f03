import pytest
from click.testing import CliRunner

from enose.cli.main import enose
from enose.formats.sheet import read_sheet
from tests.formats.samples import RUN, saved


def features(*arguments):
    return CliRunner().invoke(enose, ["features", *map(str, arguments)], catch_exceptions=False)


def test_the_output_is_a_feature_table_with_an_empty_row_for_a_bad_run(tmp_path):
    saved(tmp_path, "a.csv", RUN)
    sheet = saved(tmp_path, "s.csv", "file,sample,grade,weight\ngone.csv,x,B,1\na.csv,007,1.0,2\n")
    result = features(sheet, "--absolute", "--t0", 0)
    assert result.exit_code == 0
    assert "gone.csv does not exist" in result.stderr
    assert result.stdout.splitlines()[1] == "gone.csv,x,B" + "," * 14
    _, good = read_sheet(saved(tmp_path, "table.csv", result.stdout))
    assert (good.name, good.sample, good.grade) == ("a.csv", "007", "1.0")
    assert len(good.data.values) == 14
    assert good.data.values["TGS822_RSAV"] == pytest.approx(87.5)


def test_the_signal_is_relative_to_the_baseline_by_default(tmp_path):
    result = features(saved(tmp_path, "a.csv", RUN))
    [example] = read_sheet(saved(tmp_path, "table.csv", result.stdout))
    assert example.data.values["TGS822_STEADY"] == pytest.approx(89.5 / 81.5 - 1)


def test_no_usable_run_is_a_failure(tmp_path):
    result = features(saved(tmp_path, "a.csv", ""))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "a.csv is empty" in result.stderr
