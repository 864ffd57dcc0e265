"""Finding a project's sources and options, with nothing compiled."""

import json

import pytest

from ascendstep import BuildError
from ascendstep.project.definition import Definition
from ascendstep.project.layout import Layout

MY_OP = Definition("MyOpV2", [], [], [])


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def names(files):
    return [file.name for file in files]


@pytest.fixture
def repository(tmp_path):
    host = ["my_op_v2_def.cpp", "arch22/my_op_tiling.cpp", "arch35/my_op_tiling.cpp", "op_api/aclnn_my_op_def.cpp"]
    write(tmp_path, {f"math/my_op_v2/op_host/{name}": "" for name in [*host, "notes.cpp", ".#my_op_v2_def.cpp"]})
    write(
        tmp_path,
        {
            "cmake/func.cmake": "",
            "common/inc/op_kernel/platform.h": "",
            "math/my_op_v2/op_host/CMakeLists.txt": "add_modules_sources(OPTYPE my_op_v2 DEPENDENCIES base)",
            "math/my_op_v2/op_kernel/my_op_v2.cpp": '#include "../base/base.h"',
            "math/my_op_v2/op_kernel/arch35/my_op_v2.cpp": "",
            "norm/base/op_host/base_def.cpp": "",
            "norm/base/op_host/base_tiling.cpp": "",
            "norm/base/op_kernel/base.h": '#include "../deeper/deeper.h"',
            "index/deeper/op_kernel/deeper.h": "",
        },
    )
    return tmp_path


def test_an_operator_of_a_repository_has_its_own_chip_s_files_and_its_dependencies(repository):
    layout = Layout(repository / "math/my_op_v2")
    assert [file.relative_to(layout.host).as_posix() for file in layout.host_sources()] == [
        "arch22/my_op_tiling.cpp",
        "my_op_v2_def.cpp",
    ]
    assert names(layout.shared_sources()) == ["base_tiling.cpp"]
    assert sorted(layout.neighbours()) == ["base", "deeper", "inc", "my_op_v2"]
    assert layout.kernel_options(MY_OP).file == layout.kernels / "my_op_v2.cpp"


def test_a_repository_may_call_its_headers_include(repository):
    (repository / "common/inc").rename(repository / "common/include")
    assert repository / "common/include" in Layout(repository / "math/my_op_v2").host_includes()


@pytest.mark.parametrize(
    ("row", "flags", "auto_sync"),
    [
        ({}, [], True),
        ({"auto_sync": False}, [], False),
        ({"auto_sync": {"ascend950": False}, "compile_options": {"ascend910b": ["-DA", "--x"]}}, ["-DA"], True),
    ],
)
def test_the_repository_s_table_gives_options(repository, row, flags, auto_sync):
    table = json.dumps([{"name": "Other", "auto_sync": False}, {"name": "MyOpV2", **row}])
    write(repository, {"scripts/kernel/binary_config/ascendc_config.json": table})
    options = Layout(repository / "math/my_op_v2").kernel_options(MY_OP)
    assert (options.flags, options.auto_sync) == (flags, auto_sync)


@pytest.mark.parametrize(
    ("cmake", "flags", "auto_sync"),
    [
        ("add_kernel_sources(COMPUTE_UNITS ascend910b ascend910_93\n AUTO_SYNC FALSE)", [], False),
        ("add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)", [], True),
        ("# add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", [], True),
        ("add_ops_compile_options(Other OPTIONS --cce-auto-sync=off)", [], True),
        ('if (${TYPE} STREQUAL "Debug")\n add_ops_compile_options(ALL OPTIONS -DA)\nendif()', [], True),
        ('\ufeffset(MINE -DA "-DB=#")\r\nnpu_op_kernel_options(k ALL OPTIONS -g ${MINE})\r\n', ["-DA", "-DB=#"], True),
        ("ADD_OPS_COMPILE_OPTIONS(MyOpV2 COMPUTE_UNIT Ascend910B1 OPTIONS --cce-auto-sync=off)", [], False),
    ],
)
def test_cmake_gives_options(tmp_path, cmake, flags, auto_sync):
    write(tmp_path, {"op_host/a.cpp": "", "op_kernel/my_op_v2.cpp": "", "op_kernel/CMakeLists.txt": cmake})
    options = Layout(tmp_path).kernel_options(MY_OP)
    assert (options.flags, options.auto_sync) == (flags, auto_sync)


def test_cmake_may_name_the_kernel_s_file(tmp_path):
    write(tmp_path, {"op_host/a.cpp": "", "op_kernel/mine/body.cpp": ""})
    with pytest.raises(BuildError, match=r"there is no .*op_kernel/my_op_v2.cpp"):
        Layout(tmp_path).kernel_options(MY_OP)
    call = "npu_op_kernel_sources(kernels OP_TYPE MyOpV2 KERNEL_DIR ./mine KERNEL_FILE body.cpp)"
    write(tmp_path, {"op_kernel/CMakeLists.txt": call})
    assert Layout(tmp_path).kernel_options(MY_OP).file.name == "body.cpp"
