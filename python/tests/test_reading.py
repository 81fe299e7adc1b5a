"""Graphs from files."""

import gzip
import io

import pytest

import sparsewarp as sw

ROADS = "from,to,km\nTromsø,Oslo,4\nOslo,Bergen,2.5\n"


def read(text, **options):
    return sw.read_graph(io.StringIO(text), **options)


def test_paths_and_open_files_give_the_same_graph(tmp_path):
    plain, packed = tmp_path / "roads.csv", tmp_path / "roads.csv.gz"
    plain.write_text(ROADS, "utf-8")
    packed.write_bytes(gzip.compress(ROADS.encode()))
    with (
        plain.open("rb") as binary,
        plain.open(encoding="utf-8") as text,
        gzip.open(packed) as both,
    ):
        for file in [plain, str(plain), packed, binary, text, both]:
            graph = sw.read_graph(file, columns=["from", "to", "km"])
            assert graph.ids.tolist() == ["Tromsø", "Oslo", "Bergen"]
            assert graph.edges().weights.tolist() == [4, 2.5]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_text_is_not_decoded_a_second_time(mark):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><graphml><graph edgedefault="directed">'
    assert read(mark + text + '<node id="é"/></graph></graphml>').ids.tolist() == ["é"]


def test_a_file_may_be_longer_than_one_read():
    reports = []
    graph = read("é ü\n" * 1_000_000 + "ü z\n", header=False, progress=reports.append)
    assert (graph.ids.tolist(), graph.merged_edges) == (["é", "ü", "z"], 999_999)
    assert reports[-1].step == 6_000_008  # With a byte order mark.


@pytest.mark.parametrize(
    ("text", "ids"),
    [("10 2", [2, 10]), ("3 -1", [-1, 3]), (f"1 {2**63}", [1, 2**63]), ("007 8", ["007", "8"])],
)
def test_ids_are_integers_only_if_all_are_written_as_such(text, ids):
    assert read(text).ids.tolist() == ids


@pytest.mark.filterwarnings("ignore::sparsewarp.InputWarning")
@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        ("1 2", {"reverse": True}, [(2, 1, 1)]),
        ("2 1", {"directed": False}, [(1, 2, 1)]),
        ("1 2 3", {"format": "adjacency"}, [(1, 2, 1), (1, 3, 1)]),
        ("1 2 3", {"columns": "3, 1,2"}, [(3, 1, 2)]),
        ("1 2 3", {"columns": [2, 3]}, [(2, 3, 1)]),
        ("1 2\n3 4", {"header": True}, [(3, 4, 1)]),
        ("9 9\n3 4", {"skip": 1}, [(3, 4, 1)]),
        ("a b:c", {"delimiter": ":"}, [("a b", "c", 1)]),
        ("#a b", {"comments": False}, [("#a", "b", 1)]),
        ("0,-1\n2,0", {"no_edge": -1}, [(1, 0, 2)]),
        ("1 2 3\n1 2 4\n2 2 1", {"duplicates": "sum", "drop_self_loops": True}, [(1, 2, 7)]),
        (
            'graph [ node [ id 1 x "a" ] edge [ source 1 target 1 ] ]',
            {"names": "x"},
            [("a", "a", 1)],
        ),
    ],
)
def test_each_option_reaches_the_reader(text, options, edges):
    assert list(read(text, **options).edges().to_pandas().itertuples(index=False)) == edges


def test_a_second_file_adds_vertices():
    assert set(read("a b", header=False, vertices=io.BytesIO(b"z\na")).ids) == {"a", "b", "z"}


def test_notes_are_warnings_that_name_our_keywords():
    with pytest.warns(sw.InputWarning, match="give skip=1 if so") as caught:
        read("100 3\n1 2\n2 3\n3 4\n")
    assert caught[0].filename == __file__


def test_errors_name_the_file_and_the_line(root, tmp_path):
    path = tmp_path / "bad.txt"
    with pytest.raises(FileNotFoundError, match="bad.txt"):
        sw.read_graph(path)
    path.write_text("1 2 3\n2 3 4\n3 4 heavy\n")
    with pytest.raises(ValueError, match=r"bad.txt: line 3: .*heavy.*columns"):
        sw.read_graph(path)
    with pytest.raises(ValueError, match="cannot read .*phantom.png"):
        sw.read_graph(path, vertices=root / "samples/phantom.png")
    with pytest.raises(ValueError, match="`format` is 'dot'"):
        sw.read_graph(path, format="dot")
    with pytest.raises(TypeError, match="neither a path nor an open file"):
        sw.read_graph(3)


def test_what_a_file_object_raises_comes_through():
    class Unplugged:
        def read(self, _size):
            raise ConnectionResetError

    with pytest.raises(ConnectionResetError):
        sw.read_graph(Unplugged())
