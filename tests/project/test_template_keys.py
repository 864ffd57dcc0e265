"""The host's GET_TPL_TILING_KEY and the build's reading of the same declaration must agree."""

import subprocess

import pytest

from ascendstep import paths
from ascendstep.errors import ArgumentError
from ascendstep.project.template_keys import PREPROCESS_FLAGS, TemplateKeys, Variant

SOURCE = r"""
#include "ascendc/host_api/tiling/template_argument.h"
#define WIDE 40
ASCENDC_TPL_ARGS_DECL(Scale,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, WIDE, 7),
    ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1),
);
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                         ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_RANGE, 1, 2, 3), ASCENDC_TPL_BOOL_SEL(SPLIT, 0)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY), ASCENDC_TPL_BOOL_SEL(SPLIT, 1),
                         ASCENDC_TPL_DATATYPE_SEL(T, C_DT_BF16), ASCENDC_TPL_TILING_STRUCT_SEL(wide::Tiling),
                         ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, WIDE)));
int main() {
    for (uint64_t key : {GET_TPL_TILING_KEY(0, 2, false), GET_TPL_TILING_KEY(0, 3, false),
                         GET_TPL_TILING_KEY(27, WIDE, true), GET_TPL_TILING_KEY(0, 5, false)}) printf("%lu ", key);
}
"""


def compiler(*flags):
    command = ["c++", "-std=c++17", f"-I{paths.INCLUDE}", *flags, "-xc++", "-"]
    return subprocess.run(command, input=SOURCE, text=True, stdout=subprocess.PIPE, check=True).stdout


def test_host_and_build_agree_on_keys(tmp_path):
    compiler("-o", tmp_path / "keys")
    host = subprocess.run([tmp_path / "keys"], text=True, capture_output=True, check=True)
    *selected, undeclared = map(int, host.stdout.split())
    keys = TemplateKeys.parse(compiler(*PREPROCESS_FLAGS))

    assert list(keys) == selected == [0, 1 << 8, 27 | 3 << 8 | 1 << 12]
    assert keys.variant(selected[1]) == Variant(("float", "3", "0"), None, None)
    assert keys.variant(selected[2]) == Variant(("bfloat16_t", "40", "1"), "KERNEL_TYPE_AIV_ONLY", "wide::Tiling")
    assert "does not list 5 for TILE" in host.stderr
    with pytest.raises(ArgumentError, match=f"selects tiling key {undeclared}$"):
        keys.variant(undeclared)
    with pytest.raises(ArgumentError, match="T = 0, TILE = 4, SPLIT = 0"):
        keys.variant(2 << 8)
