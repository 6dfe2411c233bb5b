import pytest

from imaganation.errors import InputError
from imaganation.experiments.sets import hold_out, skewed_set
from imaganation.imageset import read_index, read_info


def ids(path):
    return set(read_index(path)["id"])


def test_skewed_sets_have_one_size_and_their_own_shares(squares, tmp_path):
    real, minority = squares("real", red=30, blue=120, unlabelled=10)
    reds = []
    for share in 0.05, 0.2, 0.5:
        skewed_set(real, minority, share, [0.05, 0.5], tmp_path / "set.parquet")
        inside, outside = minority.split(tmp_path / "set.parquet")
        assert (len(inside), len(outside)) == (round(60 * share), 60 - round(60 * share))
        assert read_info(tmp_path / "set.parquet")["drawn"]
        reds.append(set(inside))
    assert reds[0] < reds[1] < reds[2]


def test_a_size_that_the_minority_cannot_fill_names_the_largest(squares, tmp_path):
    real, minority = squares("real", red=10, blue=90)
    with pytest.raises(InputError, match=r"experiments.skew.size: .* allows is 20"):
        skewed_set(real, minority, 0.5, 50, tmp_path / "set.parquet")


def test_held_out_images_stay_held_out_when_the_set_grows(squares, tmp_path):
    sides = []
    for name, blue in ("small", 100), ("large", 300):
        real, _ = squares(name, red=20, blue=blue)
        hold_out(real, 0.25, tmp_path / "pool.parquet", tmp_path / "unseen.parquet")
        pool, unseen = ids(tmp_path / "pool.parquet"), ids(tmp_path / "unseen.parquet")
        assert (pool | unseen, pool & unseen) == (ids(real), set())
        sides.append((pool, unseen))
    assert sides[0][0] < sides[1][0]
    assert sides[0][1] < sides[1][1]
    assert len(sides[1][1]) == pytest.approx(80, abs=20)
