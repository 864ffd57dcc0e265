# The simulator, laid out as a CANN toolkit for torch_npu and device `npu` to load.

set(toolkit_dir ${NATIVE_DIR}/toolkit)

# A second instance of the simulator, so that `sim` and a simulated `npu` share no state.
add_library(ascendstep_toolkit SHARED copy.cpp framework.cpp legacy_operators.cpp)
target_include_directories(ascendstep_toolkit PRIVATE ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(ascendstep_toolkit PRIVATE operators_host kernels_sim ascendc_sim host_common host_sim)
target_link_options(ascendstep_toolkit PRIVATE LINKER:-Bsymbolic)
set_target_properties(ascendstep_toolkit PROPERTIES UNITY_BUILD ON)
install(TARGETS ascendstep_toolkit LIBRARY DESTINATION ${toolkit_dir}/lib64)

# Makes lib64/<folder>/lib<name>.so. What it REFUSES returns an error that names the call.
function(add_toolkit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "FORWARDS;REFUSES;NEEDS")
  set(target toolkit_${name}${arg_FOLDER})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target})
  list(TRANSFORM arg_FORWARDS REPLACE ".+" "FORWARD(\\0)\n")
  list(TRANSFORM arg_REFUSES REPLACE ".+" "REFUSE(\\0)\n")
  string(JOIN "" exports ${arg_FORWARDS} ${arg_REFUSES})
  file(CONFIGURE OUTPUT ${folder}/exports.inc CONTENT "${exports}")

  add_library(${target} SHARED forward.cpp)
  target_include_directories(${target} PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} ${arg_NEEDS})
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder}
                                             INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
  install(TARGETS ${target} LIBRARY DESTINATION ${toolkit_dir}/lib64/${arg_FOLDER})
endfunction()

# The functions that the simulator's headers in this folder declare.
function(declared_in folder result)
  file(GLOB headers ${PROJECT_SOURCE_DIR}/host/include/${folder}/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  foreach(header ${headers})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nACL_FUNC_VISIBILITY [^(]+" declarations "${text}")
    list(TRANSFORM declarations REPLACE "^.* " "")
    list(APPEND names ${declarations})
  endforeach()
  set(${result} ${names} PARENT_SCOPE)
endfunction()

declared_in(acl runtime_calls)
add_toolkit_library(ascendcl
  FORWARDS ${runtime_calls}
    aclCreateDataBuffer aclCreateTensorDesc aclDestroyDataBuffer aclDestroyTensorDesc aclGetTensorDescDimV2
    aclGetTensorDescFormat aclGetTensorDescNumDims aclGetTensorDescType aclopCompileAndExecute aclopCreateAttr
    aclopDestroyAttr
    aclAppLog aclrtCtxSetSysParamOpt aclrtDeviceCanAccessPeer aclrtGetSysParamOpt
    aclrtReserveMemAddress aclrtSetDeviceSatMode aclrtSetOpExecuteTimeOut aclrtSetSysParamOpt aclsysGetCANNVersion
  # torch_npu does not load unless these exist.
  REFUSES
    MsprofGetHashId MsprofRegisterCallback MsprofReportAdditionalInfo MsprofReportApi MsprofReportCompactInfo
    MsprofSysCycleTime
    aclSetTensorDescName aclSetTensorFormat aclSetTensorPlaceMent aclSetTensorShape
    aclmdlFinalizeDump aclmdlInitDump aclmdlSetDump
    aclopSetAttrBool aclopSetAttrDataType aclopSetAttrFloat aclopSetAttrInt
    aclopSetAttrListBool aclopSetAttrListFloat aclopSetAttrListInt aclopSetAttrListListInt aclopSetAttrString
    aclrtBinaryGetFunction aclrtBinaryLoadFromData aclrtDeviceEnablePeerAccess aclrtDeviceGetBareTgid
    aclrtFreePhysical aclrtGetFunctionAddr aclrtMallocPhysical aclrtMapMem aclrtMemExportToShareableHandle
    aclrtMemImportFromShareableHandle aclrtMemSetPidToShareableHandle aclrtProcessReport aclrtReleaseMemAddress
    aclrtUnmapMem
    rtDevBinaryRegister rtFunctionRegister rtGetC2cCtrlAddr rtKernelLaunch)

declared_in(aclnn descriptor_calls)
add_toolkit_library(nnopbase FORWARDS ${descriptor_calls})

set(operators aclnnCast aclnnComplex aclnnDropoutDoMask aclnnDropoutGenMaskV2 aclnnInplaceCopy)
list(TRANSFORM operators REPLACE ".+" "\\0;\\0GetWorkspaceSize")
add_toolkit_library(opapi NEEDS toolkit_nnopbase FORWARDS ${operators} aclnnApplyAdamW aclnnApplyAdamWGetWorkspaceSize)
# As in CANN 8.1.
add_toolkit_library(opapi FOLDER without_adam_w NEEDS toolkit_nnopbase FORWARDS ${operators})

add_toolkit_library(acl_op_compiler NEEDS toolkit_ascendcl FORWARDS aclSetCompileopt)
add_toolkit_library(hccl FORWARDS HcclSetConfig)
foreach(name acl_tdt_channel ge_runner graph)
  add_toolkit_library(${name})
endforeach()

# Our operator package. It adds nothing to the simulator that it links, where dlsym finds every pair.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(toolkit_package SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(toolkit_package PRIVATE ascendstep_toolkit)
target_link_options(toolkit_package PRIVATE LINKER:--no-as-needed)
set_target_properties(toolkit_package PROPERTIES OUTPUT_NAME ascendstep_aclnn INSTALL_RPATH "$ORIGIN/../../lib64"
                                                 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/package)
install(TARGETS toolkit_package LIBRARY DESTINATION ${toolkit_dir}/package/lib)

# torch_npu checks that these folders exist, and a wheel holds no empty ones.
file(CONFIGURE OUTPUT README CONTENT "This is ascendstep's simulator, not CANN.\n")
foreach(folder compiler opp runtime)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/README DESTINATION ${toolkit_dir}/${folder})
endforeach()
