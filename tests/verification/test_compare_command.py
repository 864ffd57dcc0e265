"""`ascendstep compare`: file formats, bad files, memory and reports."""

import io
import json
import os
import re
import resource
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from ascendstep.cli import main
from ascendstep.verification.tensor_files import stored

VALUES = np.arange(105, dtype=np.float32).reshape(3, 5, 7)
WRITERS = {
    "plain.npy": np.save,
    "fortran.npy": lambda path, x: np.save(path, np.asfortranarray(x)),
    "big_endian.npy": lambda path, x: np.save(path, x.astype(x.dtype.newbyteorder(">")) if x.dtype.kind == "f" else x),
    "plain.npz": lambda path, x: np.savez(path, x=x),
    "fortran.npz": lambda path, x: np.savez_compressed(path, x=np.asfortranarray(x)),
    "plain.safetensors": lambda path, x: save_file({"x": x}, path, metadata={"a": "b"}),
    "dump.BIN": lambda path, x: x.tofile(path),
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(*words):
    status = main(["compare", *words, "--json", "report.json"])
    return status, {result["name"]: result for result in json.loads(Path("report.json").read_text())["results"]}


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
@pytest.mark.parametrize("slab", [4, 20, 1000])
@pytest.mark.parametrize("name", WRITERS)
def test_format_and_order_make_no_difference(name, slab, dtype, monkeypatch):
    monkeypatch.setattr(stored, "SLAB_ELEMENTS", slab)
    monkeypatch.setattr(stored, "WINDOW_BYTES", 64)
    np.save("expected.npy", VALUES.astype(dtype))
    actual = VALUES.astype(dtype)
    actual[1, 4, 2] = -1
    WRITERS[name](name, actual)
    status, results = compare("expected.npy", name)
    [found] = results[name]["comparisons"]
    assert (status, found["mismatched"], found["worst"][0]["index"], found["max_absolute"]) == (1, 1, [1, 4, 2], 66)


@pytest.mark.parametrize("shape", [(), (0, 3)])
@pytest.mark.parametrize("name", ["plain.npy", "plain.npz", "plain.safetensors", "dump.BIN"])
def test_scalars_and_empty_tensors(name, shape):
    np.save("expected.npy", np.ones(shape, np.float16))
    WRITERS[name](name, np.ones(shape, np.float16))
    status, results = compare("expected.npy", name, "--html", "page.html")
    assert (status, "are empty" in str(results[name]["comparisons"][0]["notes"])) == (0, 0 in shape)


def test_raw_dumps_take_dtype_and_shape():
    VALUES.astype(ml_dtypes.bfloat16).tofile("a.bin")
    np.save("bits.npy", VALUES.astype(ml_dtypes.bfloat16).view(np.uint16))
    assert (
        compare("a.bin", "a.bin", "--dtype", "ACL_BF16", "--shape", "15x7")[1]["a.bin"]["description"]
        == "bfloat16 [15, 7]"
    )
    np.save("golden.npy", VALUES)
    assert compare("golden.npy", "a.bin", "--dtype", "bf16")[0] == 0
    assert compare("golden.npy", "bits.npy", "--dtype", "bf16")[0] == 0
    assert compare("golden.npy", "bits.npy")[0] == 1
    assert compare("golden.npy", "a.bin", "--dtype", "bf16", "--shape", "1,3,5,7")[0] == 1
    assert compare("a.bin", "a.bin", "--mask")[1]["a.bin"]["comparisons"][0]["compared"] == 105 * 16
    status, results = compare("golden.npy", "golden.npy", "--mask")
    assert (status, "as a mask" in results["golden.npy"]["refusal"]) == (2, True)


def test_folders_pair_by_name_whatever_the_format():
    for folder in ("golden/layer", "dump/layer"):
        Path(folder).mkdir(parents=True)
    np.save("golden/layer/x.npy", VALUES)
    VALUES.tofile("dump/layer/x.bin")
    np.savez("golden/state.npz", m=VALUES, v=VALUES)
    save_file({"m": VALUES + 1, "w": VALUES}, "dump/state.safetensors")
    for ignored in ("dump/.DS_Store", "dump/layer/._x.bin"):
        Path(ignored).write_text("not a tensor")
    status, results = compare("golden", "dump")
    kinds = {name: [item["kind"] for item in r["comparisons"][0]["findings"]] for name, r in results.items()}
    assert (status, kinds) == (
        1,
        {"layer/x": [], "state:m": ["everywhere"], "state:v": ["unpaired"], "state:w": ["unpaired"]},
    )
    assert compare("golden/state.npz:v", "dump/state.safetensors:w")[0] == 0


def test_linked_folders_are_compared():
    for side, values in (("golden", VALUES), ("dump", VALUES + 1)):
        Path(f"{side}_store").mkdir()
        np.save(f"{side}_store/x.npy", values)
        Path(side).mkdir()
        np.save(f"{side}/y.npy", VALUES)
        Path(side, "layer").symlink_to(f"../{side}_store")
        Path(side, "latest").symlink_to(".")
    status, results = compare("golden", "dump")
    assert (status, list(results)) == (1, ["layer/x", "y"])


def test_a_folder_of_more_archives_than_the_usual_limit_of_open_files():
    Path("dump").mkdir()
    for index in range(40):
        np.savez(f"dump/{index}.npz", x=VALUES)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/proc/self/fd").iterdir())) + 20, limits[1]))
    try:
        status, results = compare("dump", "dump")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (status, len(results)) == (0, 40)


def assert_refused(capsys, words, message):
    assert main(["compare", *words]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert re.search(message, printed.err), printed.err


@pytest.mark.parametrize("name", [name for name in WRITERS if "big" not in name])
def test_a_truncated_file_is_refused(name, capsys):
    np.save("expected.npy", VALUES)
    WRITERS[name](name, VALUES)
    whole = Path(name).read_bytes()
    for length in (0, 5, 40, len(whole) - 4):
        Path(name).write_bytes(whole[:length])
        assert_refused(capsys, ["expected.npy", name], "truncated|bytes, but float32")


@pytest.mark.parametrize("name", ["plain.npy", "fortran.npz", "plain.safetensors"])
def test_a_damaged_file_never_crashes(name):
    np.save("expected.npy", VALUES[0, 0])
    WRITERS[name](name, VALUES[0, 0])
    whole = Path(name).read_bytes()
    random = np.random.RandomState(0)
    for position in range(0, len(whole), 2):
        Path(name).write_bytes(whole[:position] + random.bytes(1) + whole[position + 1 :])
        assert main(["compare", "expected.npy", name]) in (0, 1, 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("good.npy pickled.npy", "pickled"),
        ("good.npy pickled.npz", "pickled.npz:a: holds pickled"),
        ("good.npy text.npy", "only floats, integers and bools"),
        ("good.npy absent.npy", "no such file"),
        ("good.npy two.npz", "pick one, as in two.npz:alpha"),
        ("good.npy two.npz:alpah", "did you mean 'alpha'"),
        ("good.npy deep.safetensors", "damaged"),
        ("raw.bin raw.bin", "give --dtype"),
        ("raw.bin raw.bin --dtype flaot16", "did you mean 'float16'"),
        ("raw.bin raw.bin --dtype half --shape 3,5,7", r"has 420 bytes, but float16 \[3, 5, 7\] takes 210"),
        ("raw.bin raw.bin --dtype half --shape 3,-1", "not a shape"),
        ("good.npy good.npy --shape 3", "describes .bin files"),
        ("good.npy good.npy --dtype half", "converts nothing; these hold float32"),
        ("good.npy good.npy --rtol nan", "rtol is nan"),
        ("good.npy good.npy --json good.npy", "would write over"),
        ("empty empty", "holds no tensors"),
    ],
)
def test_bad_input_is_refused_in_one_line(words, message, capsys):
    np.save("good.npy", VALUES)
    np.save("pickled.npy", np.array([{}]))
    np.savez("pickled.npz", a=np.array([{}]))
    np.save("text.npy", np.array(["a"]))
    np.savez("two.npz", alpha=VALUES, beta=VALUES)
    Path("deep.safetensors").write_bytes((100_000).to_bytes(8, "little") + b"[" * 100_000)
    VALUES.tofile("raw.bin")
    Path("empty").mkdir()
    assert_refused(capsys, words.split(), message)


def test_files_are_streamed():
    """Each file is larger than the memory allowed. They are sparse, and so take no room."""
    for name, column_major in (("rows.npy", False), ("columns.npy", True)):
        array = np.lib.format.open_memmap(name, "w+", np.float32, (8192, 8192), fortran_order=column_major)
        array[8000, 3] = column_major
        del array
    script = "from ascendstep.cli import main; main(['compare', 'rows.npy', 'columns.npy'])"
    script += "; print(open('/proc/self/status').read())"
    environment = os.environ | {"PYTHONPATH": ":".join(sys.path)}
    printed = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True).stdout
    assert "[8000, 3]" in printed
    assert int(re.search(r"VmHWM:\s*(\d+) kB", printed)[1]) < 250 * 1024


def test_markup_in_a_name_stays_text(capsys):
    name = '<script>alert("x")</script>]]>&amp;[bold]{{7*7}}\x1b[2J'
    shown = name.replace("\x1b", "\\x1b")
    save_file({name: VALUES}, "a.safetensors")
    save_file({name: VALUES * np.nan}, "b.safetensors")
    _, results = compare("a.safetensors", "b.safetensors", "--junit", "out/junit.xml", "--html", "out/page.html")
    assert shown in capsys.readouterr().out
    assert results[name]["comparisons"][0]["worst"][0]["actual"] == "nan"
    [testcase] = ElementTree.parse("out/junit.xml").iter("testcase")
    assert (testcase.get("name"), "NaN or infinity" in testcase.find("failure").text) == (shown, True)

    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed(Path("out/page.html").read_text(encoding="utf-8"))
    assert shown in texts
    assert sum(tag == "svg" for tag, _ in tags) == 2
    assert not any(tag == "script" or {"src", "href"} & attributes.keys() for tag, attributes in tags)


def test_a_terminal_that_cannot_show_a_name(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    np.savez("a.npz", **{"\u6743": VALUES})
    assert main(["compare", "a.npz", "a.npz"]) == 0
    assert b"\\u6743" in sys.stdout.buffer.getvalue()


def test_version_1_of_the_json_keeps_its_keys():
    np.save("a.npy", VALUES)
    np.save("b.npy", VALUES + 1)
    result = compare("a.npy", "b.npy")[1]["b.npy"]
    report = json.loads(Path("report.json").read_text())
    assert (report["format"], report["version"], report["passed"]) == ("ascendstep-report", 1, False)
    assert report["counts"] == {"passed": 0, "failed": 1, "refused": 0}
    [comparison] = result["comparisons"]
    for found, keys in (
        (result, "status name operator dtype target reference description faults refusal shrunk replay seconds"),
        (comparison, "name dtype shape tolerance passed unit compared mismatched misplaced_nonfinite mismatch_span"),
        (comparison, "max_absolute max_relative max_ulp mere mare update_error notes"),
        (comparison, "histogram mismatched_histogram ulp_by_position mismatched_by_position"),
        (comparison["worst"][0], "index expected actual absolute ulp"),
        (comparison["findings"][0], "kind text"),
    ):
        assert set(keys.split()) <= found.keys()
