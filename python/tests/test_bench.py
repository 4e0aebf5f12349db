import dataclasses
import subprocess
import sys

import pytest

from tilegemm.bench import workloads
from tilegemm.bench.results import Results, ResultsError, Row

HEADER = "family,name,batch,m,n,k,a,b,out,layout,extra\n"
SUITE = workloads.read_table(workloads.SUITE)


def bench(*arguments):
    command = [sys.executable, "-m", "tilegemm.bench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def make_results(*ratios, error=1e-3):
    rows = [
        Row(workload, 10.0, {"cuBLAS": 10 * ratio}, ratio, 0.5, error, 1e-3, 0.001)
        for workload, ratio in zip(SUITE, ratios, strict=False)
    ]
    return Results({"gpu": "a GPU"}, rows)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("f,x,1,0,8,8,f16,f16,f16,nt,", ":2: m is '0', not a positive number"),
        ("f,x,1,8,8,8,f17,f16,f16,nt,", ":2: a is 'f17', not one of f16"),
        ("f,x,1,8,8,8,f16,f16,f16,nt", ":2: the row does not have the header's"),
        ("f,x,1,8,8,8,f16,f16,f16,nt,\n" * 2, ":3: an earlier row is named 'x'"),
    ],
)
def test_a_bad_row_is_located(tmp_path, row, message):
    table = tmp_path / "table.csv"
    table.write_text(HEADER + row)
    with pytest.raises(workloads.TableError, match=message):
        workloads.read_table(table)


def test_rows_are_chosen_by_name_or_family():
    chosen = workloads.select(SUITE, ["batched", "deep-k"])
    assert [w.name for w in chosen] == ["deep-k", "attn-qk", "attn-pv", "small"]
    with pytest.raises(workloads.TableError, match="no row or family 'deep'"):
        workloads.select(SUITE, ["deep"])


def test_drawn_rows_follow_their_seed():
    rows = workloads.draw_table(20, seed=1)
    assert rows == workloads.draw_table(20, seed=1)
    sizes = {(w.m, w.n, w.k) for w in rows + workloads.draw_table(20, seed=2) + SUITE}
    assert len(sizes) == 40 + len({(w.m, w.n, w.k) for w in SUITE})


def test_results_are_read_as_written(tmp_path):
    path = tmp_path / "results.json"
    make_results(0.5, 2.0).write(path)
    assert Results.read(path) == make_results(0.5, 2.0)
    assert (
        "geometric mean 1.000, least 0.500"
        in bench("--draw-only", "--json", path).stdout
    )
    path.write_text(path.read_text()[:-40])
    with pytest.raises(ResultsError, match=r"results\.json"):
        Results.read(path)


def test_a_wrong_result_fails_the_run(tmp_path):
    path = tmp_path / "results.json"
    make_results(1.0, error=0.1).write(path)
    run = bench("--draw-only", "--json", path)
    assert run.returncode == 1
    assert "WRONG" in run.stdout


def test_the_chart_has_each_row(tmp_path):
    chart = pytest.importorskip("tilegemm.bench.chart")
    chart.draw(make_results(0.87, 5.5), tmp_path / "chart.svg")
    text = (tmp_path / "chart.svg").read_text()
    assert all(word in text for word in ("square-2048", ">0.87<", ">5.50<"))


@pytest.mark.parametrize("name", ["bias-gelu", "bias-residual", "swiglu", "softcap"])
def test_both_sides_compute_the_same(name):
    pytest.importorskip("torch")
    from tilegemm.bench import problems

    (row,) = workloads.select(SUITE, [name])
    row = dataclasses.replace(row, m=70, n=32, k=40)
    functions, operands = (
        problems.get_functions(row),
        problems.draw_operands(row, "cpu"),
    )
    for function in (functions.ours, functions.peer):
        result = function(*operands)
        assert problems.measure_error(functions, operands, result) < 2**-7
        assert problems.measure_error(functions, operands, result.roll(1, 0)) > 0.5


@pytest.mark.parametrize("name", ["w8a8-up", "block-decode", "w4-m16", "moe-8"])
def test_quantised_rows_compute_their_mathematics(name):
    pytest.importorskip("torch")
    from tilegemm.bench import problems

    (row,) = workloads.select(SUITE, [name])
    row = dataclasses.replace(row, m=130, n=128, k=256)
    functions, operands = (
        problems.get_functions(row),
        problems.draw_operands(row, "cpu"),
    )
    result = functions.ours(*operands)
    assert problems.measure_error(functions, operands, result) < 2**-7
    assert problems.measure_error(functions, operands, result.roll(1, 0)) > 0.5


def test_our_rows_are_padded_only_where_a_peers_are():
    torch = pytest.importorskip("torch")
    import tilegemm
    from tilegemm.bench.measure import _pad_like

    a, b = torch.ones(5, 8).half(), torch.ones(8, 7).half()
    compact, padded = torch.empty(5, 7).half(), torch.empty(5, 8).half()[:, :7]
    assert _pad_like(tilegemm.matmul, [compact])(a, b).stride() == (7, 1)
    result = _pad_like(tilegemm.matmul, [compact, padded])(a, b)
    assert (result.stride(), result.unique().tolist()) == ((8, 1), [8])


@pytest.mark.gpu
def test_a_run_resumes(tmp_path):
    path = tmp_path / "results.json"
    assert bench("small", "--json", path, "--rounds=3").returncode == 0
    (first,) = Results.read(path).rows
    assert bench("small", "o-m8", "--json", path, "--rounds=3").returncode == 0
    assert [row == first for row in Results.read(path).rows] == [True, False]


def test_only_far_slower_contestants_get_fewer_replays():
    pytest.importorskip("torch")
    from tilegemm.bench.race import count_replays

    laps = {"ours": 100, "peer": 190, "slow": 500, "slowest": 9000}
    assert count_replays(laps, 2000) == {
        "ours": 20,
        "peer": 20,
        "slow": 4,
        "slowest": 1,
    }
