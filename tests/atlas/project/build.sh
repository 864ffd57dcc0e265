#!/usr/bin/env bash
# Stands in for CANN's build. It checks that the project is whole, and makes a pair that forwards to the simulator.
# The kernels of $STANDIN_FAILS (OPERATOR:CHIP) do not compile, and as in CANN the build carries on.
set -eu
eval "$(python3 -c '
import json, shlex
for name, variable in json.load(open("CMakePresets.json"))["configurePresets"][0]["cacheVariables"].items():
    print(name + "=" + shlex.quote(variable["value"]))')"
kernel=$(basename op_kernel/*.cpp .cpp)
vendor=build_out/packages/vendors/$vendor_name
mkdir -p "$vendor"/{bin,op_api/include}

cxx=("$CMAKE_CXX_COMPILER" -std=c++11 "-I$ASCEND_CANN_PACKAGE_PATH/include")
echo 'static_assert(__cplusplus >= 201703L, "op_host needs C++17");' | "${cxx[@]}" -fsyntax-only -xc++ -
"${cxx[@]}" -M op_host/*.cpp >build_out/includes
# Older projects compile a copy that leaves out the subfolders.
mkdir build_out/src && cp -r op_kernel/*.* build_out/src
c++ -std=c++17 "-I$ASCEND_CANN_PACKAGE_PATH/include" -M "build_out/src/$kernel.cpp" >>build_out/includes

cp "$ASCEND_CANN_PACKAGE_PATH/generated/aclnn_$kernel.h" "$vendor/op_api/include"
grep -o 'aclnnAscendstep\w*' "$vendor"/op_api/include/*.h | sed 's/.*/FORWARD(&)/' >build_out/exports.inc
"${cxx[@]}" -fPIC -Ibuild_out -c "$ASCEND_CANN_PACKAGE_PATH/generated/forward.cpp" -o "build_out/aclnn_$kernel.cpp.o"

for chip in ${ASCEND_COMPUTE_UNIT//;/ }; do
    if [ "${STANDIN_FAILS:-}" = "${kernel#ascendstep_}:$chip" ]; then
        echo "$kernel.cpp:1:1: error: the kernel does not compile"
        seq 100
    else
        mkdir -p "$vendor/op_impl/ai_core/tbe/kernel/config/$chip"
        echo '{}' >"$vendor/op_impl/ai_core/tbe/kernel/config/$chip/binary_info_config.json"
    fi
done
echo 'cp -r "$(dirname "$0")/packages" "${2#--install-path=}"' >build_out/custom_opp.run
